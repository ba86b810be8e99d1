// wav2vec2-base-960h behind the server.
#include <cstring>
#include <future>

#include "tests/ctc/oracle.h"
#include "tests/server/client.h"

namespace ws::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const Fields kWithWords = {{"response_format", "verbose_json"}, {"timestamp_granularities[]", "word"}};

TEST(ServedWav2Vec2, GivesTextAndTimesInEachFormat) {
  const TestServer server({}, kWav2Vec2);
  EXPECT_THAT(server.ask(get("/v1/models")).body, HasSubstr(kWav2Vec2));
  EXPECT_THAT(server.ask(post(form(clip(1), {{"model", "whisper-1"}}))).text(), HasSubstr("PACK YOUR BAG"));
  EXPECT_THAT(server.ask(post(form(clip(1), {{"response_format", "srt"}}))).body, StartsWith("1\n00:00:00,"));

  const nlohmann::json words = server.ask(post(form(clip(1), kWithWords))).json().at("words");
  const nlohmann::json offsets = ctc_oracle("oracle_clips.jsonl")[0]["offsets"];
  ASSERT_EQ(words.size(), offsets.size());
  for (size_t i = 0; i < words.size(); ++i) {
    EXPECT_NEAR(50 * words[i]["start"].get<double>(), offsets[i][0].get<double>(), 2) << words[i];
    EXPECT_NEAR(50 * words[i]["end"].get<double>(), offsets[i][1].get<double>(), 2) << words[i];
  }

  const std::string events = server.ask(post(form(clip(1), {{"stream", "true"}}))).body;
  EXPECT_LT(events.find("transcript.text.delta"), events.find("transcript.text.done"));
  EXPECT_THAT(events, HasSubstr("transcript.text.done"));
}

TEST(ServedWav2Vec2, GivesRequestsWhatTheyWouldGetAlone) {
  const TestServer server({.serving = {.model = {.batch_size = 3}}}, kWav2Vec2);
  std::vector<std::string> requests = {post(form(wav(demo_speech(1, 7)), kWithWords))};  // of two windows
  for (const int number : {2, 8, 14}) requests.push_back(post(form(clip(number), kWithWords)));
  std::vector<std::future<Answer>> together;
  together.reserve(requests.size());
  for (const std::string& request : requests) {
    together.push_back(std::async(std::launch::async, [&] { return server.ask(request); }));
  }
  for (const auto& future : together) future.wait();
  for (size_t i = 0; i < requests.size(); ++i) {
    const Answer alone = server.ask(requests[i]);
    EXPECT_THAT(alone.json().at("words"), testing::SizeIs(testing::Gt(3))) << i;
    EXPECT_EQ(together[i].get().body, alone.body) << i;
  }
}

TEST(ServedWav2Vec2, RefusesWhispersFieldsByName) {
  const TestServer server({}, kWav2Vec2);
  for (const auto& field : Fields{{"prompt", "Ferries"}, {"temperature", "0.5"}}) {
    const Answer answer = server.ask(post(form(clip(1), {field})));
    EXPECT_EQ(answer.status, 400);
    EXPECT_THAT(answer.message(), HasSubstr(field.first));
  }
  std::string translation = post(form(clip(1)));
  translation.replace(translation.find("transcriptions"), std::strlen("transcriptions"), "translations");
  EXPECT_EQ(server.ask(translation).status, 400);
  EXPECT_EQ(server.ask(post(form(clip(1), {{"temperature", "0"}, {"language", "en"}}))).status, 200);
}

}  // namespace
}  // namespace ws::test
