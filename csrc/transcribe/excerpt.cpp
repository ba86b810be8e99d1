#include "csrc/transcribe/excerpt.h"

#include <algorithm>
#include <numeric>

#include "csrc/transcribe/voice.h"

namespace ws {
namespace {

// A feature is log10 of a power, divided by this, plus 1.
constexpr float kDecadesPerUnit = 4;

float level_of_silence(std::span<const float> features) {
  const float lowest = std::log10(kMelFloor) / kDecadesPerUnit + 1;
  return features.empty() ? lowest : std::max(lowest, std::ranges::max(features) - kMelRange / kDecadesPerUnit);
}

}  // namespace

Excerpt Excerpt::of_samples(Frames frames, std::vector<float> samples, int64_t recording_samples, float peak) {
  Excerpt excerpt;
  excerpt.frames_ = frames;
  excerpt.values_ = std::move(samples);
  excerpt.recording_samples_ = recording_samples;
  excerpt.peak_ = peak;
  return excerpt;
}

Excerpt Excerpt::of_features(Frames frames, std::vector<float> features, int64_t mels) {
  Excerpt excerpt;
  excerpt.frames_ = frames;
  excerpt.values_ = std::move(features);
  excerpt.mels_ = mels;
  return excerpt;
}

std::span<const float> Excerpt::samples(Frames part) const {
  return std::span(values_).subspan(kContext + (part.begin - frames_.begin) * kHopSize, part.size() * kHopSize);
}

Window Excerpt::window(Frames part, Padding padding, const WhisperConfig& config) {
  if (mels_ > 0) {
    const auto features = std::span(values_).subspan((part.begin - frames_.begin) * mels_, part.size() * mels_);
    padded_features_.assign(features.begin(), features.end());
    padded_features_.resize(window_frames(config) * mels_,
                            padding == Padding::kSilence ? level_of_silence(features) : 0);
    return {.padding = padding, .features = padded_features_};
  }
  const std::span<const float> own = samples(part);
  if (padding == Padding::kSilence) {
    const int64_t to_end = recording_samples_ - part.begin * kHopSize;
    const bool is_last = to_end < std::ssize(own) + kHopSize;  // and takes the samples after the last whole hop
    return {.samples = is_last ? std::span(own.data(), std::min(to_end, config.window_samples())) : own};
  }
  return {.samples = own,
          .before = {own.data() - kContext, kContext},
          .after = {own.data() + own.size(), kContext},
          .padding = padding,
          .peak = peak_};
}

bool Excerpt::may_hold_speech(Frames part) const { return mels_ > 0 || ws::may_hold_speech(samples(part), peak_); }

float Excerpt::energy(int64_t frame) const {
  if (mels_ == 0) {
    const auto hop = samples({frame, frame + 1});
    return std::transform_reduce(hop.begin(), hop.end(), hop.begin(), 0.0F);
  }
  const auto row = std::span(values_).subspan((frame - frames_.begin) * mels_, mels_);
  return std::transform_reduce(row.begin(), row.end(), 0.0F, std::plus(),
                               [](float feature) { return std::pow(10.0F, kDecadesPerUnit * feature); });
}

int64_t Excerpt::end_at_pause(Frames stretch, int64_t window) const {
  if (stretch.size() <= window) return stretch.end;
  const int64_t reach = std::max<int64_t>(window / 150, 1);  // 0.2 s to each side: more than a stop consonant's gap
  const int64_t first = stretch.begin + window * 2 / 3;
  const int64_t last = std::min(stretch.begin + window - reach, stretch.end - window / 10);
  std::vector<double> sums = {0};  // of the energy from `first - reach` on
  for (int64_t frame = first - reach; frame < last + reach; ++frame) sums.push_back(sums.back() + energy(frame));
  const auto around = [&](int64_t cut) { return sums[cut - first + 2 * reach] - sums[cut - first]; };
  int64_t best = last;
  for (int64_t cut = last; cut >= first; --cut) {
    if (around(cut) < around(best)) best = cut;
  }
  return best;
}

}  // namespace ws
