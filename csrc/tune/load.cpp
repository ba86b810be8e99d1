#include "csrc/tune/load.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "csrc/terminal/progress.h"
#include "csrc/transcribe/mailbox.h"
#include "graphs/host_limits.h"
#include "whisper_static/transcriber.h"

namespace ws::tune {
namespace {

using Clock = Mailbox::Clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr auto kLookForLateness = std::chrono::milliseconds(50);

Clock::duration as_duration(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

whisper_static::ModelOptions model_options(const Workload& workload, const Setting& setting) {
  whisper_static::ModelOptions options = workload.serving.model_options();
  options.threads = setting.threads;
  options.batch_size = setting.batch_size;
  options.encoder_batch_size = setting.encoder_batch_size;
  return options;
}

// Sends requests from the thread that made it, and notes there how long they took.
class Load {
 public:
  Load(const Workload& workload, const Goal& goal, const Trial& trial, const std::string& label)
      : workload_(workload),
        goal_(goal),
        trial_(trial),
        decoding_(workload.serving.decoding()),
        order_(workload.clips.size()),
        random_(trial.seed),
        transcriber_(model_options(workload, trial.setting)),
        progress_(label, trial.requests) {
    std::iota(order_.begin(), order_.end(), 0);
    decoding_.language.name = workload.language;
    transcriber_.transcribe(workload.clips.front().audio, decoding_);  // to warm up
  }

  Outcome run() {
    const Clock::time_point start = Clock::now();
    trial_.is_open_loop() ? run_open_loop(start) : run_closed_loop(start);
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    std::vector<double> latencies;
    latencies.reserve(sent_.size());
    for (const Sent& request : sent_) latencies.push_back(request.milliseconds());
    return {.requests = std::ssize(sent_),
            .late = late(),
            .rate = trial_.is_open_loop() ? static_cast<double>(trial_.requests) / trial_.seconds
                                          : static_cast<double>(finished_) / seconds,
            .latency_ms = nearest_rank(latencies, goal_.percentile),
            .median_ms = nearest_rank(latencies, 0.5),
            .stopped_early = finished_ < trial_.requests,
            .peak_memory_mb = static_cast<double>(proc_field_bytes("/proc/self/status", "VmHWM")) / server::kMegabyte,
            .process_threads = std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"))};
  }

 private:
  struct Sent {
    Clock::time_point due;
    std::optional<Clock::time_point> done;

    double milliseconds() const { return Milliseconds(done.value_or(Clock::now()) - due).count(); }
  };

  void run_open_loop(Clock::time_point start) {
    const std::vector<double> times = arrival_times(trial_);
    const int most_waiting = server::Options().max_queue;
    while (finished_ < trial_.requests && late() <= trial_.most_late) {
      const auto due = sent_.size() < times.size() ? start + as_duration(times[sent_.size()]) : Mailbox::kNever;
      answers_.deliver(std::min(due, Clock::now() + kLookForLateness));
      if (due > Clock::now()) continue;
      if (std::ssize(sent_) - finished_ >= most_waiting) {
        late_ = trial_.most_late + 1;  // the server would refuse it
        return;
      }
      send(due);
    }
  }

  void run_closed_loop(Clock::time_point start) {
    const int64_t clients = trial_.kind == Trial::Kind::kAlone ? 1 : 2 * trial_.setting.batch_size + 2;
    while (true) {
      const bool wants_more = std::ssize(sent_) < trial_.requests || Clock::now() < start + as_duration(trial_.seconds);
      const int64_t waiting = std::ssize(sent_) - finished_;
      if (!wants_more && waiting == 0) return;
      if (wants_more && waiting < clients) {
        send(Clock::now());
      } else {
        answers_.deliver(Mailbox::kNever);
      }
    }
  }

  // Those that are over the limit, finished or not. Requests before `settled_` can no longer change that.
  int64_t late() {
    for (; settled_ < sent_.size(); ++settled_) {
      const bool is_late = sent_[settled_].milliseconds() > goal_.max_latency_ms;
      if (!is_late && !sent_[settled_].done) break;  // and all after it are younger
      late_ += is_late ? 1 : 0;
    }
    return late_;
  }

  // Each pass over the clips has another order.
  void send(Clock::time_point due) {
    const size_t index = sent_.size();
    if (index % order_.size() == 0) std::ranges::shuffle(order_, random_);
    sent_.push_back({due});
    const Clip& clip = workload_.clips[order_[index % order_.size()]];
    const auto answer = [this, index, &clip](const whisper_static::Result& result) {
      answers_.post([this, index, &clip, error = result.error, done = Clock::now()] {
        if (error) throw std::runtime_error(clip.audio_filepath + ": " + error->what());
        sent_[index].done = done;
        progress_.set(std::min(++finished_, trial_.requests));
      });
    };
    transcriber_.submit({.audio = clip.audio, .options = decoding_, .on_done = answer});
  }

  const Workload& workload_;
  const Goal& goal_;
  const Trial& trial_;
  whisper_static::TranscribeOptions decoding_;
  std::vector<size_t> order_;
  std::mt19937_64 random_;
  std::vector<Sent> sent_;
  size_t settled_ = 0;
  int64_t late_ = 0;
  int64_t finished_ = 0;

  Mailbox answers_;
  whisper_static::Transcriber transcriber_;
  Progress progress_;
};

}  // namespace

Outcome run_trial(const Workload& workload, const Goal& goal, const Trial& trial, const std::string& label) {
  return Load(workload, goal, trial, label).run();
}

}  // namespace ws::tune
