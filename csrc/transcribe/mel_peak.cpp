#include "csrc/transcribe/mel_peak.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/decoding.h"
#include "models/mel_filters.h"

namespace ws {

MelPeak::MelPeak(int64_t mels) : spectrum_(kFftSize), power_(kMelFloor) {
  const at::Tensor bank = mel_filter_bank(mels);
  const std::span<const float> weights(bank.data_ptr<float>(), bank.numel());
  const auto counts = [](float weight) { return weight > 0; };
  for (int64_t mel = 0; mel < mels; ++mel) {
    const auto row = weights.subspan(mel * kFftBins, kFftBins);
    const auto first = std::ranges::find_if(row, counts);
    filters_.push_back({first - row.begin(), {first, std::find_if_not(first, row.end(), counts)}});
  }
  // Parseval's theorem. The filters leave out the two bins that have no mirror image.
  most_power_per_energy_ = std::ranges::max(weights) * kFftSize / 2;
}

void MelPeak::add(std::span<const float> samples) {
  constexpr int64_t kHalf = kFftSize / 2;
  pending_.insert(pending_.end(), samples.begin(), samples.end());
  if (!mirrored_ && std::ssize(pending_) > kHalf) {
    const std::vector<float> start(pending_.begin() + 1, pending_.begin() + 1 + kHalf);
    pending_.insert(pending_.begin(), start.rbegin(), start.rend());
    mirrored_ = true;
  }
  if (mirrored_) measure_whole_frames();
}

float MelPeak::finish() {
  add(std::vector<float>(kFftSize));
  return std::log10(power_);
}

void MelPeak::measure_whole_frames() {
  std::vector<std::pair<float, int64_t>> candidates;  // the bound on a frame's mel powers, and its first sample
  int64_t at = 0;
  for (; at + kFftSize <= std::ssize(pending_); at += kHopSize) {
    const float bound = spectrum_.energy(&pending_[at]) * most_power_per_energy_;
    if (!std::isfinite(bound)) power_ = std::numeric_limits<float>::infinity();
    if (bound > power_) candidates.emplace_back(bound, at);
  }
  std::ranges::sort(candidates, std::greater());
  for (const auto& [bound, first] : candidates) {
    if (bound <= power_) break;
    const float* bins = spectrum_.power(&pending_[first]).data();
    for (const auto& [first_bin, weights] : filters_) {
      power_ = std::max(power_, std::inner_product(weights.begin(), weights.end(), bins + first_bin, 0.0F));
    }
  }
  pending_.erase(pending_.begin(), pending_.begin() + at);
}

}  // namespace ws
