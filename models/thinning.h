// Which frames of a window's padding the encoder keeps. Whisper cannot do without its padding: a few fixed positions
// are attention sinks, and the others supply softmax mass. The sinks are kept, and a sample stands for the others.
// Frames are dropped only after the first layer's attention, some of whose heads look at nothing but a frame's
// neighbours.
#pragma once

#include <cstdint>
#include <vector>

namespace ws {

struct Thinning {
  int32_t margin = 0;          // frames after the audio that are all kept
  std::vector<int32_t> sinks;  // ascending
  int32_t spread = 0;          // frames that stand for the rest, ever further apart
  bool operator==(const Thinning&) const = default;
};

struct KeptFrames {
  std::vector<int32_t> positions;  // of the whole window: the kept ones, ascending, and then the others
  std::vector<float> bias;         // for each kept one, the log of the number of frames that it stands for

  int64_t count() const { return std::ssize(bias); }
};

// Of a window whose first `audio_frames` are not padding. Without `thinning`, all of them.
KeptFrames keep_frames(const Thinning* thinning, int64_t audio_frames, int64_t window_frames);

}  // namespace ws
