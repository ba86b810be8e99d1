// Sharing the engine, leaving, stopping and access. clients_test.py checks the formats with OpenAI's own client.
#include <future>

#include "tests/server/client.h"

namespace ws::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Fields kStreams = {{"stream", "true"}, {"language", "en"}};
constexpr char kDelta[] = "transcript.text.delta";
constexpr char kDone[] = "transcript.text.done";

TEST(Requests, GetWhatTheyWouldGetAlone) {
  const TestServer server({.serving = {.model = {.batch_size = 3}}});
  std::vector<std::string> requests;
  for (const int number : {1, 2, 8, 14})
    requests.push_back(post(form(clip(number), {{"response_format", "verbose_json"}})));
  requests.push_back(post(form(clip(8), {{"temperature", "1"}})));
  requests.push_back(post(form(clip(8), {{"response_format", "verbose_json"}, {"timestamp_granularities[]", "word"}})));
  std::vector<std::future<Answer>> together;
  together.reserve(requests.size());
  for (const std::string& request : requests) {
    together.push_back(std::async(std::launch::async, [&] { return server.ask(request); }));
  }
  for (const auto& future : together) future.wait();
  for (size_t i = 0; i < requests.size(); ++i) {
    const Answer alone = server.ask(requests[i]);
    EXPECT_EQ(alone.status, 200);
    EXPECT_EQ(together[i].get().body, alone.body) << i;
  }
}

TEST(Requests, ThatAreShortPassALongOneWhoseClientThenFreesItsSlotByLeaving) {
  const TestServer server;
  {
    Client long_one(server.port);
    long_one.send(post(long_form(kStreams)));
    long_one.read_until(kDelta);
    EXPECT_THAT(server.ask(post(form(clip(1)))).text(), HasSubstr("leaves at dawn"));
    EXPECT_THAT(server.ask(get("/metrics")).body, HasSubstr("whisper_static_queue_length 1\n"));
  }
  server.await_metric(fmt::format(R"({{route="{}",status="499"}} 1)", kTranscriptions));
  EXPECT_THAT(server.ask(get("/metrics")).body,
              testing::AllOf(HasSubstr("queue_length 0\n"), HasSubstr("transcription_seconds_count 1\n")));
}

TEST(Requests, AreDroppedAtAnyStageThatTheirClientLeavesIn) {
  const TestServer server;
  const std::string request = post(long_form());
  int left = 0;
  for (const size_t sent : {size_t{500}, request.size() / 2, request.size()}) {
    {
      const Client client(server.port);
      client.send(std::string_view(request).substr(0, sent));
      server.await_metric("whisper_static_queue_length 1");
    }
    server.await_metric(fmt::format(R"(status="499"}} {})", ++left));
  }
  EXPECT_EQ(server.ask(post(form(clip(8)))).status, 200);
}

TEST(Stopping, FinishesWhatWasAcceptedAndRefusesTheRest) {
  TestServer server;
  const Client idle(server.port);
  Client uploading(server.port);
  const std::string request = post(form(clip(8)));
  uploading.send(request.substr(0, 1000));
  server.await_metric("whisper_static_queue_length 1");
  Client streaming(server.port);
  streaming.send(post(form(wav(demo_speech(1, 7)), kStreams)));
  streaming.read_until("\r\n\r\n");

  auto stopping = std::async(std::launch::async, [&] { return server.stop(); });
  while (server.ask(get("/health")).status == 200) std::this_thread::yield();
  EXPECT_EQ(server.ask(request).status, 503);
  uploading.send(request.substr(1000));
  EXPECT_THAT(uploading.answer().text(), HasSubstr("Please remember"));
  EXPECT_THAT(streaming.answer().body, testing::AllOf(HasSubstr(kDone), testing::EndsWith("0\r\n\r\n")));
  EXPECT_THAT(stopping.get(), HasSubstr("shutting_down"));
}

TEST(Logs, HoldNothingOfTheClients) {
  TestServer server;
  server.ask(post(form(clip(8), {{"prompt", "private prompt"}})));
  server.ask(post(form("private bytes")));
  server.ask(post(form(clip(8), {{"model", "private"}})));
  server.ask(get("/private?private"));
  const std::string log = server.stop();
  EXPECT_EQ(std::ranges::count(log, '\n'), 4) << log;
  EXPECT_THAT(log, testing::AllOf(HasSubstr("invalid_audio"), Not(HasSubstr("private")), Not(HasSubstr("remember"))));
}

TEST(Access, NeedsTheKeyForAllButThePageAndHealth) {
  const TestServer server({.api_key = "secret"});
  for (const std::string given : {"", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret", "secret"}) {
    const std::string header = "Authorization: " + given + "\r\n";
    EXPECT_EQ(server.ask(post(form(clip(8)), kMultipart + header)).status, 401) << given;
    for (const char* path : {"/v1/models", "/v1/models/tiny", "/metrics"}) {
      EXPECT_EQ(server.ask(get(path, header)).status, 401) << path;
    }
  }
  EXPECT_EQ(server.ask(get("/v1/models", "authorization: bearer secret\r\nHost: speech.example\r\n")).status, 200);
  EXPECT_EQ(server.ask(get("/")).status, 200);
  EXPECT_EQ(server.ask(get("/health")).status, 200);
}

TEST(Access, WithoutAKeyIsNotForOtherSitesPages) {
  const TestServer server;
  for (const auto& [headers, status] : std::vector<std::pair<std::string, int>>{
           {"Host: localhost:8000\r\nOrigin: http://localhost:8000\r\n", 200},
           {"Host: [::1]:8000\r\n", 200},
           {"Host: 127.0.0.1\r\n", 200},
           {"Host: localhost:8000\r\nOrigin: https://other.example\r\n", 403},
           {"Host: localhost:8000\r\nOrigin: null\r\n", 403},
           {"Host: other.example:8000\r\nOrigin: http://other.example:8000\r\n", 403}}) {
    EXPECT_EQ(server.ask(get("/v1/models", headers)).status, status) << headers;
  }
  EXPECT_EQ(TestServer({.open_to_all = true}).ask(get("/v1/models", "Host: speech.example\r\n")).status, 200);
}

TEST(Access, FromOtherMachinesMustBeAskedFor) {
  for (const char* host : {"0.0.0.0", "::", "0"}) {
    EXPECT_THAT([&] { TestServer({.host = host}); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("--api-key")));
  }
}

TEST(Ports, AreNotShared) {
  const TestServer first;
  EXPECT_THAT([&] { server::Server({.port = first.port}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("already in use")));
}

}  // namespace
}  // namespace ws::test
