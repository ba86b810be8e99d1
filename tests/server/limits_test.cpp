// Requests that are faulty, too large, too many or too slow.
#include <random>

#include "tests/server/client.h"

namespace ws::test {
namespace {

using testing::HasSubstr;

std::string head_of(const std::string& request) { return request.substr(0, request.find("\r\n\r\n") + 4); }

TEST(Faults, AreNamedInOpenAisShape) {
  const TestServer server;
  const std::string good = clip(8);
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {post(form("", {{"model", "whisper-1"}})), 400, "no 'file'"},
      {post(form("no sound here")), 400, "private name.wav: not audio"},
      {post(form("no sound here", {{"stream", "true"}})), 400, "not audio"},
      {post(form("", {{"file", demo_file(8)}})), 400, "file=@PATH"},
      {post(form("ffconcat version 1.0\nfile '" + demo_file(8).string() + "'\n")), 400, "playlist"},
      {post(form(good, {{"file", good}})), 400, "one file"},
      {post(form(good, {{"model", "openai/whisper-base"}})), 404, "use whisper-1 or tiny"},
      {post(form(good, {{"language", "Kling\xFFon"}})), 400, "language must be"},
      {post(form(good, {{"language", "yue"}})), 400, "'yue'"},
      {post(form(good, {{"temperature", "nan"}})), 400, "temperature must be"},
      {post(form(good, {{"temperature", "0,5"}})), 400, "temperature must be"},
      {post(form(good, {{"response_format", "xml"}})), 400, "json, text, srt"},
      {post(form(good, {{"stream", "maybe"}})), 400, "stream must be"},
      {post(form(good, {{"timestamp_granularities[]", "word"}})), 400, "verbose_json"},
      {post(form(good, {{"prompt", std::string(200'000, 'a')}})), 400, "prompt"},
      {post(form(good, {{"prompt", std::string(2'000'000, 'a')}})), 413, "1 MB"},
      {post(form(good, Fields(2000, {"x", ""}))), 413, "1000 fields"},
      {post("{}", "Content-Type: application/json\r\n"), 400, "multipart/form-data"},
      {post(form(good), std::string(kMultipart) + "Content-Encoding: zstd\r\n"), 415, "Content-Encoding"},
      {post(form(wav(silence(200))), "Content-Type: multipart/form-data; boundary=other\r\n"), 400, "boundary"},
      {get(kTranscriptions), 405, "POST"},
      {get("/audio/transcriptions"), 404, kTranscriptions},
      {"GET /v1/realtime HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
       "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
       404, "no /v1/realtime"},
      {get("/v1/models/large"), 404, "not loaded"},
      {"HELLO\r\n\r\n", 400, "not HTTP"}};
  for (const auto& [request, status, words] : cases) {
    const Answer answer = server.ask(request);
    ASSERT_EQ(answer.status, status) << words;
    EXPECT_THAT(answer.message(), HasSubstr(words));
    EXPECT_THAT(answer.message(), testing::Not(HasSubstr("/proc/")));
    EXPECT_EQ(answer.json()["error"]["type"], "invalid_request_error");
  }
}

TEST(Faults, AnywhereInARequestLeaveTheServerWell) {
  const TestServer server({.client_timeout_seconds = 0.1});
  const std::string good = post(form(wav(silence(0.01)), {{"response_format", "srt"}, {"stream", "true"}}));
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string request = good;
    request[random() % request.size()] = static_cast<char>(random());
    const int status = server.ask(request).status;
    EXPECT_TRUE(status < 500) << status << request;
  }
  server.await_metric("whisper_static_queue_length 0");
}

TEST(Forms, MayBeAsPeopleTypeThem) {
  const TestServer server;
  const Fields typed = {{"model", " tiny "},   {"language", "English"}, {"response_format", "TEXT"},
                        {"temperature", ""},   {"stream", "False"},     {"timestamp_granularities", "segment"},
                        {"vad_filter", "true"}};
  EXPECT_EQ(server.ask(post(form(clip(8), typed))).body, server.ask(post(form(clip(8)))).text() + '\n');
}

TEST(Uploads, OverTheLimitAreRefusedHoweverTheyAreSent) {
  const TestServer server({.max_upload_mb = 0.1, .max_audio_seconds = 10});
  const std::string huge = post(form(std::string(20'000'000, 'a')));
  EXPECT_THAT(server.ask(huge).message(), HasSubstr("limit of 0.1 MB"));
  EXPECT_EQ(server.ask(head_of(huge)).status, 413);
  EXPECT_EQ(server.ask(head_of(post(huge, std::string(kMultipart) + "Expect: 100-continue\r\n"))).status, 413);
  EXPECT_EQ(server.ask(post(form(std::string(100'001, 'a')))).status, 413);
  EXPECT_EQ(server.ask(post(form(std::string(100'000, 'a')))).status, 400);
  const std::string endless = form(std::string(200'000, 'a')).substr(0, 150'000);
  EXPECT_EQ(server
                .ask(fmt::format("POST {} HTTP/1.1\r\n{}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n",
                                 kTranscriptions, kMultipart, endless.size(), endless))
                .status,
            413);

  constexpr int kRate = 100;
  for (const int seconds : {11, 200}) {
    const Answer answer = server.ask(post(form(wav(Sound(seconds * kRate), kRate))));
    EXPECT_EQ(answer.status, 413);
    EXPECT_THAT(answer.message(), HasSubstr("limit of 10 s"));
  }
  EXPECT_EQ(server.ask(post(form(wav(Sound(10 * kRate), kRate)))).text(), "");
}

TEST(Queue, RefusesBeforeTheUploadWhenItIsFull) {
  const TestServer server({.max_queue = 1});
  const std::string request = post(form(wav(silence(1))));
  Client first(server.port);
  first.send(head_of(request));
  server.await_metric("whisper_static_queue_length 1");
  const Answer refused = server.ask(head_of(request));
  EXPECT_EQ(refused.status, 429);
  EXPECT_THAT(refused.head, HasSubstr("Retry-After: 1"));
  EXPECT_EQ(server.ask(get("/health")).status, 200);
  first.send(request.substr(head_of(request).size()));
  EXPECT_EQ(first.answer().status, 200);
  EXPECT_EQ(server.ask(request).status, 200);
}

TEST(SlowClients, TimeOutEvenIfTheyKeepSending) {
  const TestServer server({.client_timeout_seconds = 0.3});
  EXPECT_EQ(Client(server.port).answer().status, 0);
  const std::string request = post(form(wav(silence(1))), kMultipart + ("Padding: " + std::string(5000, 'a')) + "\r\n");
  for (const size_t at_once : {size_t{100}, size_t{6000}}) {
    Client client(server.port);
    client.send(request.substr(0, at_once));
    for (size_t next = at_once; client.send(request.substr(next, 1)); ++next) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  server.await_metric(R"({route="other",status="408"} 1)");
  server.await_metric(fmt::format(R"({{route="{}",status="408"}} 1)", kTranscriptions));
  server.await_metric("whisper_static_queue_length 0");
}

}  // namespace
}  // namespace ws::test
