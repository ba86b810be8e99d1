// Mixes frames down to mono and resamples them. Their rate, channels and sample type may change along the way.
#pragma once

#include <optional>
#include <vector>

#include "csrc/audio/ffmpeg.h"
#include "csrc/audio/mixer.h"

namespace ws::audio {

class Resampler {
 public:
  Resampler(int output_rate, std::optional<int> channel) : output_rate_(output_rate), channel_(channel) {}

  void append(const AVFrame& frame, std::vector<float>& samples);

  // Appends what the filter still holds. The next frame starts afresh.
  void flush(std::vector<float>& samples);

 private:
  void configure(const AVFrame& frame);
  void convert(const uint8_t* const* plane, int count, std::vector<float>& samples);

  int output_rate_;
  std::optional<int> channel_;
  std::optional<Mixer> mixer_;
  Handle<SwrContext> context_;
  Handle<AVFrame> input_format_ = own(av_frame_alloc());  // Holds no samples.
};

}  // namespace ws::audio
