// The largest log10 mel power of a whole recording, by which openai-whisper clamps every window's features.
// A frame's energy bounds its mel powers, so only the few loudest frames need a Fourier transform.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "csrc/transcribe/spectrum.h"

namespace ws {

class MelPeak {
 public:
  explicit MelPeak(int64_t mels);

  // The next samples, in pieces of any size.
  void add(std::span<const float> samples);

  // Not finite if a sample was not, or was absurdly large.
  float finish();

 private:
  struct Filter {
    int64_t first_bin;
    std::vector<float> weights;
  };

  void measure_whole_frames();

  Spectrum spectrum_;
  std::vector<Filter> filters_;
  float most_power_per_energy_ = 0;
  std::vector<float> pending_;  // from the first sample of the next frame
  bool mirrored_ = false;
  float power_;
};

}  // namespace ws
