// From windows of audio to cross K/V. The kept frames of up to `capacity` windows are packed into the rows of one pass.
#pragma once

#include <compare>

#include "models/alignment_cache.h"
#include "models/whisper_stem.h"

namespace ws {

struct EncoderShape {
  int64_t rows = 0;
  bool whole = false;   // Clips::whole
  bool aligns = false;  // keeps the keys for word times
  auto operator<=>(const EncoderShape&) const = default;
};

class WhisperEncoder {
 public:
  WhisperEncoder(const Whisper& model, int64_t capacity);

  // Launches the stem for one more clip of the next pass, bound for `audio_slot`. Returns the frames that it keeps.
  int64_t add_clip(const Window& window, int32_t audio_slot);
  int64_t clips() const { return std::ssize(frames_); }

  // Tells the device about the clips that were added, and returns the shape of their pass. The next clip starts anew.
  EncoderShape close_pass();
  // Every shape that the model's plan can need, largest first.
  std::vector<EncoderShape> shapes() const;

  // Launches the layers.
  void forward(const EncoderShape& shape, const std::vector<CrossKv>& cache,
               const AlignmentCache& alignment = {}) const;

 private:
  int64_t row_bucket(int64_t rows) const;

  const Whisper& model_;
  WhisperStem stem_;
  Clips clips_;
  at::Tensor live_rows_;  // [1]
  Activations activations_;
  std::vector<int32_t> frames_;  // of each clip that was added
  std::vector<int32_t> audio_slots_;
};

}  // namespace ws
