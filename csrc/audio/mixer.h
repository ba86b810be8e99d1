// Turns the channels of a frame into one, at the frame's own rate.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "csrc/audio/ffmpeg.h"

namespace ws::audio {

inline constexpr std::string_view kUnsupportedLayout = "its sample rate or channel count is not supported";

class Mixer {
 public:
  // For frames in the format of `first`. Takes `channel` alone, if there is one.
  Mixer(const AVFrame& first, std::optional<int> channel);

  // Valid until the next call.
  std::span<const float> mix(const AVFrame& frame);

 private:
  // The recent energy of a signal, without its lowest frequencies.
  struct Level {
    double energy = 0;
    double low = 0;

    void follow(std::span<const float> samples, int rate);
  };

  void follow_polarity(std::span<const float> sum, std::span<const float> difference);

  int rate_;
  bool may_cancel_;
  Handle<SwrContext> context_;
  std::vector<float> planes_;  // The mix; for stereo, then also half the difference of the channels.
  Level sum_;
  Level difference_;
  bool inverted_ = false;
};

}  // namespace ws::audio
