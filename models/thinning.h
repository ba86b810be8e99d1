// Which frames of a window's padding the encoder keeps. Whisper cannot do without its padding: a few fixed positions
// are attention sinks, and the others supply softmax mass. The sinks are kept, and a sample stands for the others.
#pragma once

#include <cstdint>
#include <vector>

namespace ws {

struct Thinning {
  int32_t margin = 0;          // frames after the audio that are all kept
  std::vector<int32_t> sinks;  // ascending
  int32_t spread = 0;          // evenly spaced frames that stand for the rest
  bool operator==(const Thinning&) const = default;
};

struct KeptFrames {
  std::vector<int32_t> positions;  // ascending
  std::vector<float> bias;         // the log of the number of frames that each stands for
};

// Of a window whose first `audio_frames` are not padding. Without `thinning`, all of them.
KeptFrames keep_frames(const Thinning* thinning, int64_t audio_frames, int64_t window_frames);

}  // namespace ws
