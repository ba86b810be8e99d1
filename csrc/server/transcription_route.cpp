#include "csrc/server/transcription_route.h"

#include <fmt/format.h>

#include "csrc/output/plain_text.h"
#include "csrc/server/replies.h"

namespace ws::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using whisper_static::Error;

constexpr auto kLookForClient = 100ms;
constexpr auto kLongestSilence = 15s;  // proxies end a stream that is quiet for long

// What the transcriber's thread leaves for the client's. It never waits for the client.
class News {
 public:
  struct Latest {
    bool has_started = false;  // the audio has been read, and is fine
    bool is_done = false;
    std::vector<std::string> deltas;
  };

  template <class Change>
  void tell(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(latest_);
    changed_.notify_one();
  }

  // Takes the deltas so far. Returns early once `is_enough`.
  template <class Predicate>
  Latest take(const Predicate& is_enough) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kLookForClient, [&] { return latest_.is_done || is_enough(latest_); });
    return {latest_.has_started, latest_.is_done, std::exchange(latest_.deltas, {})};
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Latest latest_;
};

Refusal as_refusal(const Error& error) {
  if (error.kind() == Error::Kind::kBadOptions) return {400, "invalid_value", error.what()};
  if (error.kind() == Error::Kind::kBadAudio) return {400, "invalid_audio", error.what(), "file"};
  if (error.kind() == Error::Kind::kTooLong) return {413, "audio_too_long", error.what(), "file"};
  return {500, "server_error", error.what()};
}

// An accepted request. Its job ends before its file and its ticket go.
class Accepted {
 public:
  Accepted(const TranscriptionRoute& route, const httplib::ContentReader& reader)
      : exchange_(Listener::exchange()),
        ticket_(route.office.take()),
        form_(read_form(reader, exchange_.connection, route.options)),
        request_(parse_request(form_, route.task, route.options.serving, route.model_names)),
        job_(route.transcriber.submit(item(route.options))) {}

  ~Accepted() { leave(); }
  Accepted(const Accepted&) = delete;
  Accepted& operator=(const Accepted&) = delete;

  const AudioRequest& request() const { return request_; }

  // These two throw Refusal, also when the client has left.
  const whisper_static::Transcript& await_transcript() {
    while (!job_.wait_for(kLookForClient)) check_client();
    const whisper_static::Result& result = job_.wait();
    if (result.error) throw as_refusal(*result.error);
    exchange_.audio_seconds = result.transcript.duration;
    return result.transcript;
  }

  // A stream's status goes out first, so it waits until most faults would have shown.
  void await_start() {
    const auto deadline = Clock::now() + kLongestSilence;
    while (!early_.has_started && !early_.is_done && Clock::now() < deadline) {
      check_client();
      early_ = news_.take([](const News::Latest& latest) { return latest.has_started; });
    }
    if (early_.is_done) await_transcript();
  }

  bool stream(httplib::DataSink& sink) {
    try {
      send_deltas(sink);
      const std::string done = done_event(await_transcript(), request_);
      leave();
      send(sink, done);
    } catch (const Refusal& refusal) {
      exchange_.status = refusal.status;
      exchange_.fault = refusal.status >= 500 ? refusal.what() : refusal.code;
      if (refusal.status == kClientLeft) return false;
      const std::string event = error_event(refusal);
      sink.write(event.data(), event.size());
    }
    sink.done();
    return true;
  }

 private:
  whisper_static::Item item(const Options& options) {
    const std::string name = form_.file_name.empty() ? "the field 'file' (with curl, write -F file=@PATH)"
                                                     : fmt::format("{:.200}", output::one_line(form_.file_name));
    whisper_static::Item item{.audio = whisper_static::File{.path = form_.file->path(), .name = name},
                              .options = request_.decoding,
                              .max_duration = options.max_audio_seconds};
    if (!request_.streams) return item;
    item.on_progress = [this](const auto&) { news_.tell([](News::Latest& latest) { latest.has_started = true; }); };
    item.on_segment = [this, is_first = true](const whisper_static::Segment& segment) mutable {
      std::string delta = is_first ? output::strip_start(segment.text) : segment.text;
      if (delta.empty()) return;
      is_first = false;
      news_.tell([&](News::Latest& latest) { latest.deltas.push_back(std::move(delta)); });
    };
    item.on_done = [this](const auto&) { news_.tell([](News::Latest& latest) { latest.is_done = true; }); };
    return item;
  }

  void send_deltas(httplib::DataSink& sink) {
    auto last_sent = Clock::now();
    for (News::Latest latest = std::move(early_);;) {
      std::string events = Clock::now() - last_sent > kLongestSilence ? ": working\n\n" : "";
      for (const std::string& delta : latest.deltas) events += delta_event(delta);
      if (!events.empty()) {
        send(sink, events);
        last_sent = Clock::now();
      }
      if (latest.is_done) return;
      check_client();
      latest = news_.take([](const News::Latest& next) { return !next.deltas.empty(); });
    }
  }

  static void send(httplib::DataSink& sink, const std::string& events) {
    if (!sink.write(events.data(), events.size()))
      throw Refusal(kClientLeft, "client_left", "the client stopped reading");
  }

  void check_client() const {
    if (!exchange_.connection.is_peer_alive()) throw Refusal(kClientLeft, "client_left", "the client closed its side");
  }

  // Before the end of the answer, or the client's next request could find the queue full of its last.
  void leave() {
    if (!job_.wait_for(0ms)) job_.cancel();
    job_.wait();
    ticket_.reset();
  }

  Exchange& exchange_;
  TicketOffice::Ticket ticket_;
  Form form_;
  News news_;
  News::Latest early_;
  AudioRequest request_;
  whisper_static::Job job_;
};

}  // namespace

void TranscriptionRoute::operator()(const httplib::Request&, httplib::Response& response,
                                    const httplib::ContentReader& reader) const {
  const auto accepted = std::make_shared<Accepted>(*this, reader);
  response.status = 200;
  if (!accepted->request().streams) {
    Reply reply = transcript_reply(accepted->await_transcript(), accepted->request());
    return response.set_content(std::move(reply.body), reply.content_type);
  }
  accepted->await_start();
  response.set_header("X-Accel-Buffering", "no");  // for nginx
  // All in one call, since httplib makes no further one after it has been told to stop.
  response.set_chunked_content_provider("text/event-stream",
                                        [accepted](size_t, httplib::DataSink& sink) { return accepted->stream(sink); });
}

}  // namespace ws::server
