#include "csrc/transcribe/voice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "csrc/transcribe/spectrum.h"
#include "models/whisper_config.h"

namespace ws {
namespace {

constexpr int kFrame = 512;
constexpr int kHop = kFrame / 2;
constexpr std::array kBandEdges = {8, 24, 48, 96, 160};  // bins: 250, 750, 1500, 3000 and 5000 Hz
// A level is the mean of 0.13 s. That of steady noise then wavers by about 0.6 dB, far below a swing of 6 dB.
constexpr int kSmoothing = 8;
constexpr float kSwing = 4;
constexpr float kLeastBinPower = 2e-7F;  // of noise as large as the last bit of 16
constexpr float kLoudBelowPeak = 0.7F;   // about 25 dB under the loudest moment, between the units of mel and of bins
constexpr int64_t kShortestWord = kWhisperSampleRate / 16;
constexpr int64_t kLongestSyllable = kWhisperSampleRate;

class Band {
 public:
  // Whether this frame completes a swell and a fade.
  bool follow(std::span<const float> bins, int64_t frame) {
    recent_[frame % kSmoothing] = std::reduce(bins.begin(), bins.end()) + kLeastBinPower * bins.size();
    if (frame < kSmoothing - 1) return false;
    const float level = mean();
    high = std::max(high, level);
    low_ = std::min(low_, level);
    if (swelled_at < 0 && level > low_ * kSwing) {
      swelled_at = frame * kHop;
      high = level;
    }
    faded = level * kSwing < high;
    return swelled_at >= 0 && faded;
  }

  float mean() const { return std::reduce(recent_.begin(), recent_.end()) / kSmoothing; }

  int64_t swelled_at = -1;  // in samples
  float high = 0;           // since then
  bool faded = false;

 private:
  std::array<float, kSmoothing> recent_{};
  float low_ = std::numeric_limits<float>::infinity();
};

}  // namespace

// A syllable may be cut by either edge. At the start it has to be loud, unlike the echo of an earlier window's word.
bool may_hold_speech(std::span<const float> samples, float peak) {
  const int64_t length = std::ssize(samples);
  if (length < kShortestWord) return false;
  const float loud = std::max(std::pow(10.0F, peak - kLoudBelowPeak), kLeastBinPower * kFrame);
  Spectrum spectrum(kFrame);
  std::array<Band, kBandEdges.size() - 1> bands;
  for (int64_t at = 0; at + kFrame <= length; at += kHop) {
    const std::span<const float> bins = spectrum.power(&samples[at]);
    for (size_t i = 0; i < bands.size(); ++i) {
      Band& band = bands[i];
      if (band.follow(bins.subspan(kBandEdges[i], kBandEdges[i + 1] - kBandEdges[i]), at / kHop)) return true;
      if (band.faded && at < kLongestSyllable && band.high > loud) return true;
    }
  }
  return std::ranges::any_of(bands, [&](const Band& band) {
    if (band.swelled_at >= 0) return length - band.swelled_at < kLongestSyllable;
    return length < kLongestSyllable && std::max(band.high, band.mean()) > loud;
  });
}

}  // namespace ws
