#include "csrc/transcribe/spectrum.h"

extern "C" {
#include <libavutil/tx.h>
}

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace ws {

void Spectrum::Release::operator()(AVTXContext* context) const { av_tx_uninit(&context); }

Spectrum::Spectrum(int size) : window_(size), windowed_(size), bins_(size / 2 + 1), power_(size / 2 + 1) {
  AVTXContext* context = nullptr;
  const float scale = 1;
  if (av_tx_init(&context, &transform_, AV_TX_FLOAT_RDFT, 0, size, &scale, AV_TX_UNALIGNED) < 0) {
    throw std::runtime_error("FFmpeg cannot set up a Fourier transform");
  }
  context_.reset(context);
  for (int n = 0; n < size; ++n) window_[n] = static_cast<float>(0.5 - 0.5 * std::cos(2 * std::numbers::pi * n / size));
}

float Spectrum::energy(const float* frame) const {
  return std::transform_reduce(window_.begin(), window_.end(), frame, 0.0F, std::plus(),
                               [](float weight, float sample) { return (weight * sample) * (weight * sample); });
}

std::span<const float> Spectrum::power(const float* frame) {
  std::transform(window_.begin(), window_.end(), frame, windowed_.begin(), std::multiplies());
  transform_(context_.get(), bins_.data(), windowed_.data(), sizeof(float));
  std::ranges::transform(bins_, power_.begin(),
                         [](std::complex<float> bin) { return bin.real() * bin.real() + bin.imag() * bin.imag(); });
  return power_;
}

}  // namespace ws
