#include "csrc/transcribe/ctc_transcription.h"

#include "csrc/ctc/aligner.h"
#include "csrc/ctc/greedy.h"
#include "csrc/transcribe/text.h"

namespace ws {
namespace {

// In samples.
constexpr int64_t kStride = 20 * kWhisperSampleRate;
constexpr int64_t kOverlap = 4 * kWhisperSampleRate;
constexpr int64_t kLongestWord = 3 * kWhisperSampleRate;

double seconds_of(int64_t samples) { return static_cast<double>(samples) / kWhisperSampleRate; }

}  // namespace

CtcTranscription::CtcTranscription(const CtcRecognizer& model, const CtcSettings& settings, const Recording& recording)
    : Transcription(recording),
      model_(model),
      settings_(settings),
      stride_(kStride - kStride % model.config.hop_samples()),
      splicer_(model.alphabet),
      finder_(make_finder()) {
  for (const Frames clip : clips_of(settings.clip_timestamps)) {
    uncut_.push_back(
        {clip.begin * kHopSize, clip.end == recording.frames() ? recording.length() : clip.end * kHopSize});
  }
}

std::unique_ptr<ctc::WordFinder> CtcTranscription::make_finder() const {
  const int64_t hop = model_.config.hop_samples();
  if (settings_.text.empty()) return std::make_unique<ctc::Greedy>(model_.alphabet, kLongestWord / hop);
  return std::make_unique<ctc::Aligner>(settings_.text, model_.alphabet, model_.config.frames(recording_.length()),
                                        seconds_of(hop));
}

Frames CtcTranscription::frames_ahead(int64_t samples) const {
  const auto [begin, end] = uncut_.front();
  return {begin / kHopSize, (std::min(end, begin + samples) + kHopSize - 1) / kHopSize};
}

std::optional<Frames> CtcTranscription::wanted() const {
  if (uncut_.empty()) return std::nullopt;
  const Frames ahead = frames_ahead(stride_ + kLongestWindow);
  return recording_.holds(ahead) ? std::nullopt : std::optional(ahead);
}

bool CtcTranscription::can_open() const { return !uncut_.empty() && recording_.holds(frames_ahead(kLongestWindow)); }

std::optional<Transcription::Opening> CtcTranscription::open() {
  const auto [begin, end] = uncut_.front();
  OpenWindow& window = windows_[windows_made_] = {.begin = begin, .shared_frames = 0};
  int64_t size = end - begin;
  if (size <= kLongestWindow) {
    uncut_.pop_front();
  } else {
    size = stride_ + kOverlap;
    window.shared_frames = model_.config.frames(kOverlap);
    uncut_.front().begin += stride_;
  }
  return Opening{windows_made_++, {.window = {.samples = recording_.samples(begin, size)}}};
}

std::optional<Request> CtcTranscription::accept(int64_t lane, Result result) {
  OpenWindow& window = windows_.at(lane);
  check(result, seconds_of(window.begin));
  window.logits = std::move(result.logits);
  for (; !windows_.empty() && windows_.begin()->second.logits; windows_.erase(windows_.begin())) {
    decode(windows_.begin()->second);
  }
  return std::nullopt;
}

void CtcTranscription::decode(const OpenWindow& window) {
  const bool ends_clip = window.shared_frames == 0;
  if (!finder_) finder_ = make_finder();
  if (!segmenter_) segmenter_.emplace(window.begin, model_.config.hop_samples(), kWhisperSampleRate);
  splicer_.add(*window.logits, window.shared_frames, *finder_);
  if (ends_clip) finder_->finish();
  for (ctc::TimedWord& word : std::exchange(finder_->words, {})) segmenter_->add(std::move(word));
  if (ends_clip) segmenter_->finish();

  for (api::Segment& segment : std::exchange(segmenter_->segments, {})) {
    segment.seek = to_frames(segment.start);  // it may span windows
    segment.compression_ratio = compression_ratio(segment.text);
    if (!settings_.words) segment.words.clear();
    publish(std::move(segment), duration());
  }
  if (!ends_clip) return;
  finder_.reset();
  segmenter_.reset();
}

double CtcTranscription::finished_seconds() const {
  if (is_finished()) return duration();
  return seconds_of(windows_.empty() ? uncut_.front().begin : windows_.begin()->second.begin);
}

}  // namespace ws
