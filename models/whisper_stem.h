// From a window of audio to the encoder's first rows: features, two convolutions, position embeddings, and the first
// layer's attention, which is the last to see all of the padding.
//
// Padding has the same features throughout, so the convolutions see only the audio and a little more. Their last frame
// but one then serves for all of the padding, and their last for the window's edge. That is exact.
#pragma once

#include "models/whisper.h"

namespace ws {

// Throws std::invalid_argument if the window does not suit the model.
void check_window(const WhisperConfig& config, const Window& window);

// Where a window's padding starts, and its kind.
struct Extent {
  int64_t audio_frames = 0;
  Padding padding = Padding::kSilence;
};

Extent extent_of(const WhisperConfig& config, const Window& window);

class WhisperStem {
 public:
  explicit WhisperStem(const Whisper& model);

  // `rows` has a window's rows. Launches the filling of `x` and `attended` for the kept frames, and spoils the rest.
  void run(const Activations& rows, const Window& window, const Extent& extent, const KeptFrames& kept) const;

  // The lengths that the convolutions take are multiples of this, or a whole window, so that they have few shapes.
  static constexpr int64_t kFrameStep = 64;

 private:
  void compute_features(const at::Tensor& features, const Window& window) const;

  const Whisper& model_;
  Audio audio_;
  Clips whole_;
  at::Tensor features_;  // [1, 2 * frames, mels]
  at::Tensor source_;    // [frames] which output of the convolutions a row starts from
  at::Tensor position_;  // [frames]
};

}  // namespace ws
