// Places in a recording are whole mel frames, 100 a second, so that times cannot drift.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/decoding.h"
#include "models/whisper_config.h"

namespace whisper_static {}

namespace ws {

namespace api = whisper_static;

inline constexpr int64_t kFramesPerSecond = kWhisperSampleRate / kHopSize;
inline constexpr int64_t kFramesPerTimestamp = 2;  // and for each frame of the encoder

struct Frames {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Frames&) const = default;
};

inline double to_seconds(int64_t frames) { return static_cast<double>(frames) / kFramesPerSecond; }

// Halves go to the even frame, as in Python.
inline int64_t to_frames(double seconds) { return std::llrint(seconds * kFramesPerSecond); }

inline int64_t window_frames(const WhisperConfig& config) { return kFramesPerTimestamp * config.audio_frames; }

}  // namespace ws
