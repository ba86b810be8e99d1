#include "csrc/eval/transcripts.h"

#include <deque>
#include <map>

#include "csrc/engine/drive.h"
#include "csrc/eval/clip_feed.h"
#include "csrc/eval/stopwatch.h"
#include "csrc/eval/windows.h"
#include "csrc/text/languages.h"

namespace ws {
namespace {

constexpr size_t kWindowsAhead = 64;

// The clock may stop only while the device is idle. So beside a GPU, audio is decoded in the background and scoring
// stays on the clock; on the CPU, both happen between steps with the clock stopped.
class Pass {
 public:
  Pass(const Job& job, Engine& engine, const Tokenizer& tokenizer,
       const std::function<void(const Transcript&)>& deliver, const PassProgress& progress)
      : job_(job), engine_(engine), tokenizer_(tokenizer), deliver_(deliver), progress_(progress) {}

  std::optional<Request> next_window() {
    while (next_window_ == windows_.size()) {
      if (!load_next_clip()) return std::nullopt;
    }
    Open& open = open_.back();
    if (next_window_ == 0) open.admitted = clock_.seconds();
    owners_[next_id_] = {&open, next_window_};
    return Request{.id = next_id_++,
                   .window = {.samples = windows_[next_window_++]},
                   .prompt = job_.config.tokens.prompt(open.transcript.language, job_.options.task)};
  }

  void finish_window(Result result) {
    const auto [open, window] = owners_.extract(result.id).mapped();
    open->results[window] = std::move(result);
    if (--open->unfinished > 0) return;
    join_windows(*open);
    open->transcript.latency = clock_.seconds() - open->admitted;
    std::optional<Stopwatch::Pause> pause;
    if (!engine_.is_asynchronous()) pause.emplace(clock_);
    finish_clip();
  }

  PassTimes times() const { return {clock_.seconds(), loading_seconds_}; }

 private:
  // A clip that has been loaded but not delivered.
  struct Open {
    Transcript transcript;
    std::vector<Result> results;  // by window
    size_t unfinished = 0;
    double admitted = 0;
  };

  bool load_next_clip() {
    std::optional<Stopwatch::Pause> pause;
    if (!feed_.ready()) {
      engine_.synchronize();
      pause.emplace(clock_);
    }
    const Stopwatch loading;
    std::optional<ClipFeed::Item> item = feed_.next(clips_ahead_);
    if (!item) return false;
    ++loaded_;
    Open& open = open_.emplace_back();
    Transcript& transcript = open.transcript;
    transcript.language = job_.language_for(item->clip.locale);
    windows_.clear();
    next_window_ = 0;
    try {
      samples_ = item->samples.get();
      windows_ = split_at_pauses(samples_, job_.config.window_samples());
      // Grows by one at a time, so that a short clip among recordings of hours does not start dozens of them.
      if (clips_ahead_ > 0) clips_ahead_ = std::min(clips_ahead_, kWindowsAhead / windows_.size()) + 1;
      transcript.duration = static_cast<double>(samples_.size()) / kWhisperSampleRate;
    } catch (const std::runtime_error& error) {
      transcript.error = error.what();
    }
    transcript.clip = std::move(item->clip);
    transcript.windows = std::ssize(windows_);
    open.results.resize(open.unfinished = windows_.size());
    if (pause) loading_seconds_ += loading.seconds();
    if (windows_.empty()) finish_clip();
    return true;
  }

  void join_windows(Open& open) const {
    Transcript& transcript = open.transcript;
    if (std::ranges::any_of(open.results, &Result::failed)) {
      transcript.error = transcript.clip.audio_filepath + ": the model computed values that are not numbers";
      return;
    }
    transcript.language = job_.config.tokens.language_of(open.results.front().prompt);
    const bool spaced = job_.options.task == Task::kTranslate || !is_unspaced(transcript.language);
    for (const Result& result : open.results) {
      const std::string text = tokenizer_.decode(result.tokens);
      // Many fine-tunes start without the space that Whisper's own checkpoints put first.
      if (spaced && !transcript.text.empty() && !text.empty() && !text.starts_with(' ')) transcript.text += ' ';
      transcript.text += text;
      transcript.tokens.insert(transcript.tokens.end(), result.tokens.begin(), result.tokens.end());
      transcript.hit_limit |= result.hit_limit;
    }
  }

  void finish_clip() {
    ++finished_;
    progress_(finished_, loaded_ - finished_);
    for (; !open_.empty() && open_.front().unfinished == 0; open_.pop_front()) deliver_(open_.front().transcript);
  }

  const Job& job_;
  Engine& engine_;
  const Tokenizer& tokenizer_;
  const std::function<void(const Transcript&)>& deliver_;
  const PassProgress& progress_;
  ClipFeed feed_{*job_.dataset};
  size_t clips_ahead_ = engine_.is_asynchronous() ? 1 : 0;

  std::vector<float> samples_;  // of the newest clip
  std::vector<std::span<const float>> windows_;
  size_t next_window_ = 0;

  std::deque<Open> open_;
  std::map<int64_t, std::pair<Open*, size_t>> owners_;  // by request: its clip and window
  int64_t next_id_ = 0;
  int64_t loaded_ = 0;
  int64_t finished_ = 0;
  double loading_seconds_ = 0;
  Stopwatch clock_;
};

}  // namespace

std::optional<FirstWindow> first_window(const Job& job) {
  for (const auto reader = job.dataset->read(); const auto clip = reader->next();) {
    std::vector<float> samples;
    try {
      samples = clip->load();
    } catch (const std::runtime_error&) {
      continue;  // the timed pass reports it
    }
    samples.resize(split_at_pauses(samples, job.config.window_samples()).front().size());
    return FirstWindow{std::move(samples), job.language_for(clip->locale)};
  }
  return std::nullopt;
}

void warm_up(const Job& job, Engine& engine) {
  const std::optional<FirstWindow> first = first_window(job);
  if (!first) return;
  engine.admit(
      {.window = {.samples = first->samples}, .prompt = job.config.tokens.prompt(first->language, job.options.task)});
  while (!engine.idle()) engine.step();
}

PassTimes transcribe_all(const Job& job, Engine& engine, const Tokenizer& tokenizer,
                         const std::function<void(const Transcript&)>& deliver, const PassProgress& progress) {
  Pass pass(job, engine, tokenizer, deliver, progress);
  drive(engine, [&] { return pass.next_window(); }, [&](Result result) { pass.finish_window(std::move(result)); });
  return pass.times();
}

}  // namespace ws
