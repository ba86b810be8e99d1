// Single Fourier transforms on the calling thread, for decisions that are made before the model runs.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

struct AVTXContext;

namespace ws {

class Spectrum {
 public:
  // For frames of an even `size`, under the periodic Hann window.
  explicit Spectrum(int size);

  // The sum of the squares of the windowed frame that starts at `frame`.
  float energy(const float* frame) const;

  // Its power in each of size / 2 + 1 bins, until the next call.
  std::span<const float> power(const float* frame);

 private:
  struct Release {
    void operator()(AVTXContext* context) const;
  };

  std::unique_ptr<AVTXContext, Release> context_;
  void (*transform_)(AVTXContext*, void*, void*, ptrdiff_t) = nullptr;
  std::vector<float> window_;
  std::vector<float> windowed_;
  std::vector<std::complex<float>> bins_;
  std::vector<float> power_;
};

}  // namespace ws
