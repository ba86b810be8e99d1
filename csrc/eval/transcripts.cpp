#include "csrc/eval/transcripts.h"

#include <deque>

#include "csrc/engine/drive.h"
#include "csrc/eval/clip_feed.h"
#include "csrc/eval/long_clip.h"
#include "csrc/eval/stopwatch.h"
#include "csrc/transcribe/settings.h"

namespace ws {
namespace {

constexpr size_t kWindowsAhead = 64;
// Long clips fill the batch side by side, and each is in memory whole. No further clip is loaded past this much.
constexpr double kMostLongSeconds = 4 * 3600;

Request window_request(const Job& job, std::span<const float> samples, const std::string& language) {
  if (job.ctc) return {.window = {.samples = samples}};
  return {.window = {.samples = samples},
          .prompt = job.config.tokens.prompt(language, job.options.task),
          .decoding = {.beams = job.options.beam_size}};
}

// The clock may stop only while the device is idle. So beside a GPU, audio is decoded in the background and scoring
// stays on the clock; on the CPU, both happen between steps with the clock stopped.
// A clip has one request at a time, whose id is the clip's index.
class Pass {
 public:
  Pass(const Job& job, WindowEngine& engine, const Recognizer& model,
       const std::function<void(const Transcript&)>& deliver, const PassProgress& progress)
      : job_(job), engine_(engine), model_(model), deliver_(deliver), progress_(progress) {}

  std::optional<Request> next_window() {
    while (!waiting_.empty() || (long_seconds_ < kMostLongSeconds && load_next_clip())) {
      const int64_t id = waiting_.front();
      waiting_.pop_front();
      Open& open = open_[id - delivered_];
      std::optional<Request> request;
      if (open.transcript.error.empty()) {
        request = open.long_clip ? open.long_clip->open() : window_request(job_, samples_, open.transcript.language);
      }
      if (request) {
        request->id = id;
        return request;
      }
      finish_clip(open);
    }
    return std::nullopt;
  }

  void accept(Result result) {
    const int64_t id = result.id;
    Open& open = open_[id - delivered_];
    if (!open.long_clip) {
      take_text(std::move(result), open.transcript);
      return finish_clip(open);
    }
    const std::optional<KeptWindow> kept = result.kept;
    if (std::optional<Request> next = open.long_clip->accept(std::move(result))) {
      next->id = id;
      next->kept = kept;
      return engine_.admit(*next);
    }
    if (kept) engine_.release(*kept);
    if (open.long_clip->is_finished()) return finish_clip(open);
    waiting_.push_back(id);
  }

  PassTimes times() const { return {clock_.seconds(), loading_seconds_}; }

 private:
  // A clip that has been loaded but not delivered.
  struct Open {
    Transcript transcript;
    std::unique_ptr<LongClip> long_clip;
    double admitted = 0;
    bool finished = false;
  };

  int64_t loaded() const { return delivered_ + std::ssize(open_); }

  bool load_next_clip() {
    std::optional<Stopwatch::Pause> pause;
    if (!feed_.ready()) {
      engine_.synchronize();
      pause.emplace(clock_);
    }
    const Stopwatch loading;
    std::optional<ClipFeed::Item> item = feed_.next(clips_ahead_);
    if (!item) return false;
    waiting_.push_back(loaded());
    Open& open = open_.emplace_back();
    Transcript& transcript = open.transcript;
    transcript.language = job_.language_for(item->clip.locale);
    transcript.clip = std::move(item->clip);
    try {
      samples_ = item->samples.get();
      transcript.was_read = true;
      transcript.duration = static_cast<double>(samples_.size()) / kWhisperSampleRate;
      transcript.is_long = std::ssize(samples_) > job_.window_samples();
      const size_t windows = samples_.size() / job_.window_samples() + 1;
      // Grows by one at a time, so that a short clip among recordings of hours does not start dozens of them.
      if (clips_ahead_ > 0) clips_ahead_ = std::min(clips_ahead_, kWindowsAhead / windows) + 1;
    } catch (const std::runtime_error& error) {
      transcript.error = error.what();
    }
    if (transcript.is_long || (job_.ctc && transcript.was_read)) {
      open.long_clip = std::make_unique<LongClip>(job_, model_, std::exchange(samples_, {}), transcript);
      long_seconds_ += transcript.duration;
    }
    if (pause) loading_seconds_ += loading.seconds();
    pause.reset();
    open.admitted = clock_.seconds();
    return true;
  }

  void take_text(Result result, Transcript& transcript) const {
    if (result.failed) {
      transcript.error = transcript.clip.audio_filepath + ": the model computed values that are not numbers";
      return;
    }
    transcript.language = job_.config.tokens.language_of(result.prompt);
    transcript.text = dynamic_cast<const ModelInfo&>(model_).tokenizer.decode(result.tokens);
    transcript.tokens = std::move(result.tokens);
    transcript.hit_limit = result.hit_limit;
  }

  void finish_clip(Open& open) {
    open.transcript.latency = clock_.seconds() - open.admitted;
    std::optional<Stopwatch::Pause> pause;
    if (!engine_.is_asynchronous()) pause.emplace(clock_);
    open.finished = true;
    if (open.long_clip) long_seconds_ -= open.transcript.duration;
    open.long_clip.reset();
    ++finished_;
    progress_(finished_, loaded() - finished_);
    for (; !open_.empty() && open_.front().finished; open_.pop_front(), ++delivered_)
      deliver_(open_.front().transcript);
  }

  const Job& job_;
  WindowEngine& engine_;
  const Recognizer& model_;
  const std::function<void(const Transcript&)>& deliver_;
  const PassProgress& progress_;
  ClipFeed feed_{*job_.dataset};
  size_t clips_ahead_ = engine_.is_asynchronous() ? 1 : 0;

  std::vector<float> samples_;   // of the newest clip, unless it is long
  std::deque<Open> open_;        // from the clip at delivered_
  std::deque<int64_t> waiting_;  // for a slot
  int64_t delivered_ = 0;
  int64_t finished_ = 0;
  double long_seconds_ = 0;
  double loading_seconds_ = 0;
  Stopwatch clock_;
};

}  // namespace

std::optional<FirstWindow> first_window(const Job& job) {
  for (const auto reader = job.dataset->read(); const auto clip = reader->next();) {
    std::vector<float> samples;
    try {
      samples = load_samples(*clip);
    } catch (const std::runtime_error&) {
      continue;  // the timed pass reports it
    }
    samples.resize(std::min(std::ssize(samples), job.window_samples()));
    return FirstWindow{std::move(samples), job.language_for(clip->locale)};
  }
  return std::nullopt;
}

void warm_up(const Job& job, WindowEngine& engine) {
  const std::optional<FirstWindow> first = first_window(job);
  if (!first) return;
  engine.admit(window_request(job, first->samples, first->language));
  while (!engine.idle()) engine.step();
}

PassTimes transcribe_all(const Job& job, WindowEngine& engine, const Recognizer& model,
                         const std::function<void(const Transcript&)>& deliver, const PassProgress& progress) {
  Pass pass(job, engine, model, deliver, progress);
  drive(engine, [&] { return pass.next_window(); }, [&](Result result) { pass.accept(std::move(result)); });
  return pass.times();
}

}  // namespace ws
