// Log-mel features. At 400 points a Fourier transform is quickest as one more matrix product.
#include <ATen/ops/constant_pad_nd.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/cpu/views.h"
#include "kernels/memory.h"

namespace ws {

using namespace cpu;

namespace {

constexpr int64_t kBins = round_up(kFftBins, kWidthStep);
constexpr int64_t kFrameBlock = 24;

// [cosines, then sines][kFftSize], under the periodic Hann window.
at::Tensor fourier_basis() {
  const at::Tensor basis = allocate({2, kBins, kFftSize}, at::kFloat);
  auto entry = basis.accessor<float, 3>();
  constexpr double kTurn = 2 * std::numbers::pi / kFftSize;
  for (int n = 0; n < kFftSize; ++n) {
    const double window = 0.5 - 0.5 * std::cos(kTurn * n);
    for (int bin = 0; bin < kFftBins; ++bin) {
      entry[0][bin][n] = static_cast<float>(window * std::cos(kTurn * (bin * n % kFftSize)));
      entry[1][bin][n] = static_cast<float>(window * std::sin(kTurn * (bin * n % kFftSize)));
    }
  }
  return basis.flatten(0, 1);
}

}  // namespace

Weight CpuOps::pack_mel(const at::Tensor& filters) {
  fourier_basis_ = pack_linear(fourier_basis(), {}, Precision::kFp32);
  return pack_linear(at::constant_pad_nd(filters, {0, kBins - kFftBins}), {}, Precision::kFp32);
}

void CpuOps::mel(const at::Tensor& features, const Audio& audio, const Weight& filters) {
  const int64_t clips = features.size(0);
  const int64_t frames = features.size(1);
  const int64_t mels = features.size(2);
  const int64_t blocks = ceil_div(frames, kFrameBlock);
  const at::Tensor peaks = scales_.take({clips, blocks}, at::kFloat);
  const auto window_of = [=](int64_t task) {
    return *static_cast<const MelWindow*>(address(audio.windows, task / blocks));
  };

  stream_.launch(clips * blocks, [=, multiply = product_.multiply, basis = fourier_basis_](int64_t task) {
    const int64_t first = task % blocks * kFrameBlock;
    const int64_t count = std::min(kFrameBlock, frames - first);
    const int64_t sounding =
        std::clamp<int64_t>(static_cast<int64_t>(window_of(task).sounding_frames) - first, 0, count);
    auto* out = static_cast<float*>(address(features, task / blocks, first));
    alignas(64) float spectrum[kFrameBlock][2 * kBins];
    const Matrix spectra{spectrum, 2 * kBins};
    const Matrix pieces{address(audio.samples, task / blocks, first * kHopSize), kHopSize};
    multiply(product_args(spectra, pieces, basis), {0, sounding}, {0, ceil_div(2 * kBins, kStrip)});
    for (int64_t frame = 0; frame < sounding; ++frame) {
      float* bins = spectrum[frame];
      for (int i = 0; i < kBins; ++i) bins[i] = bins[i] * bins[i] + bins[kBins + i] * bins[kBins + i];
    }
    multiply(product_args({out, mels}, spectra, filters), {0, sounding}, {0, ceil_div(mels, kStrip)});
    std::transform(out, out + sounding * mels, out, [](float power) { return std::log10(std::max(power, kMelFloor)); });
    std::fill(out + sounding * mels, out + count * mels, std::log10(kMelFloor));
    pointer<float>(peaks)[task] = *std::max_element(out, out + count * mels);
  });

  stream_.launch(clips * blocks, [=](int64_t task) {
    const MelWindow window = window_of(task);
    const float* own_peaks = pointer<float>(peaks) + task / blocks * blocks;
    const float floor = std::max(window.peak, *std::max_element(own_peaks, own_peaks + blocks)) - kMelRange;
    const int64_t first = task % blocks * kFrameBlock;
    const int64_t count = std::min(kFrameBlock, frames - first);
    const int64_t kept = std::clamp<int64_t>(static_cast<int64_t>(window.kept_frames) - first, 0, count);
    auto* out = static_cast<float*>(address(features, task / blocks, first));
    std::transform(out, out + kept * mels, out, [floor](float level) { return (std::max(level, floor) + 4) / 4; });
    std::fill(out + kept * mels, out + count * mels, window.pad_value);
  });
}

}  // namespace ws
