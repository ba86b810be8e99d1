// A client that says exactly what a test wants, to a server in this process.
#pragma once

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "csrc/server/server.h"
#include "tests/transcribe/sounds.h"

namespace ws::test {

using Fields = std::vector<std::pair<std::string, std::string>>;

inline constexpr char kTranscriptions[] = "/v1/audio/transcriptions";
inline constexpr char kMultipart[] = "Content-Type: multipart/form-data; boundary=cut-here\r\n";

inline std::string form(const std::string& audio, const Fields& fields = {}) {
  std::string body;
  const auto add = [&](const std::string& disposition, const std::string& content) {
    body += "--cut-here\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + content + "\r\n";
  };
  if (!audio.empty()) add(R"(name="file"; filename="private name.wav")", audio);
  for (const auto& [name, value] : fields) add("name=\"" + name + "\"", value);
  return body + "--cut-here--\r\n";
}

inline std::string post(const std::string& body, const std::string& headers = kMultipart) {
  return fmt::format("POST {} HTTP/1.1\r\nConnection: close\r\n{}Content-Length: {}\r\n\r\n", kTranscriptions, headers,
                     body.size()) +
         body;
}

inline std::string get(const std::string& path, const std::string& headers = "") {
  return fmt::format("GET {} HTTP/1.1\r\nConnection: close\r\n{}\r\n", path, headers);
}

struct Answer {
  int status = 0;
  std::string head;
  std::string body;  // still in its chunks, if it came in any

  nlohmann::json json() const { return nlohmann::json::parse(body); }
  std::string text() const { return json().at("text"); }
  std::string message() const { return json().at("error").at("message"); }
};

class Client {
 public:
  explicit Client(int port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  }
  ~Client() { close(socket_); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  bool send(std::string_view bytes) const {
    return ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  // Or until the server closes.
  void read_until(const std::string& words) {
    char piece[4096];
    for (ssize_t count = 0; (words.empty() || received_.find(words) == std::string::npos) &&
                            (count = recv(socket_, piece, sizeof(piece), 0)) > 0;) {
      received_.append(piece, count);
    }
  }

  Answer answer() {
    read_until("");
    const size_t split = received_.find("\r\n\r\n");
    if (split == std::string::npos) return {};
    return {std::stoi(received_.substr(9, 3)), received_.substr(0, split), received_.substr(split + 4)};
  }

 private:
  int socket_;
  std::string received_;
};

// A model in int8 on a free port.
class TestServer {
 public:
  explicit TestServer(server::Options options = {}, const std::string& name = "tiny") {
    whisper_static::ModelOptions& model = options.serving.model;
    model = {
        .model = name, .device = "cpu", .precision = "int8", .threads = 2, .batch_size = std::max(model.batch_size, 1)};
    options.port = 0;
    options.log = [this](const std::string& line) {
      const std::scoped_lock lock(mutex_);
      log_ += line + '\n';
    };
    port = server_.emplace(options).port();
  }

  Answer ask(const std::string& request) const {
    Client client(port);
    client.send(request);
    return client.answer();
  }

  void await_metric(const std::string& line) const {
    constexpr int kTries = 10'000;
    for (int tries = 0; ask(get("/metrics")).body.find(line + '\n') == std::string::npos; ++tries) {
      ASSERT_LT(tries, kTries) << "never saw " << line;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  // Returns the log.
  std::string stop() {
    server_.reset();
    return log_;
  }

  int port = 0;

 private:
  std::mutex mutex_;
  std::string log_;
  std::optional<server::Server> server_;
};

inline std::string clip(int number) { return read_file(demo_file(number)); }

// Forty windows, which go on while a test does something else.
inline std::string long_form(const Fields& fields = {}) {
  const Sound speech = demo_speech(8, 8);
  Sound window = silence(30);
  std::ranges::copy(speech, window.begin());
  Sound sound;
  for (int i = 0; i < 40; ++i) sound.insert(sound.end(), window.begin(), window.end());
  return form(wav(sound), fields);
}

}  // namespace ws::test
