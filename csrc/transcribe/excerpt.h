// A copy of part of a recording, from which windows are cut.
#pragma once

#include <span>
#include <vector>

#include "csrc/transcribe/frames.h"
#include "models/window.h"

namespace ws {

class Excerpt {
 public:
  static constexpr int64_t kContext = kFftSize / 2;

  // `samples` has kContext more on each side. `peak` is the recording's MelPeak.
  static Excerpt of_samples(Frames frames, std::vector<float> samples, int64_t recording_samples, float peak);
  // `features` is [frames][mels].
  static Excerpt of_features(Frames frames, std::vector<float> features, int64_t mels);

  Frames frames() const { return frames_; }

  // `part`, as the encoder takes it, until the next call. With kZeroFeatures it has the features that openai-whisper
  // cuts from the whole recording's; with kSilence, those that transformers makes of the part alone.
  Window window(Frames part, Padding padding, const WhisperConfig& config);

  // True for features, which are not judged.
  bool may_hold_speech(Frames part) const;

  // Where a window that starts `stretch` should end: at the stretch's end if that is within `window` frames, or else
  // at the quietest moment of its last third. That leaves no scrap for the model to invent words from.
  int64_t end_at_pause(Frames stretch, int64_t window) const;

 private:
  std::span<const float> samples(Frames part) const;
  float energy(int64_t frame) const;

  Frames frames_;
  std::vector<float> values_;
  int64_t mels_ = 0;  // 0 for samples
  int64_t recording_samples_ = 0;
  float peak_ = 0;
  std::vector<float> padded_features_;
};

}  // namespace ws
