// From features to logits. The frames of up to `capacity` clips are packed into the rows of one pass.
#pragma once

#include <compare>

#include "models/wav2vec2.h"

namespace ws {

struct PassShape {
  int64_t rows = 0;
  int64_t clips = 0;
  int64_t max_frames = 0;
  bool whole = false;  // Clips::whole
  auto operator<=>(const PassShape&) const = default;
};

class Wav2Vec2Encoder {
 public:
  Wav2Vec2Encoder(const Wav2Vec2& model, int64_t capacity, int64_t max_frames, bool fused_attention);

  // Tells the device the lengths of the next pass's clips, and returns the rows for the features of each.
  std::vector<at::Tensor> open_pass(std::vector<int32_t> frames);

  // Launches the layers.
  void forward(const PassShape& shape) const;

  // [rows, vocabulary] fp32.
  const at::Tensor& logits() const { return logits_; }

 private:
  const Wav2Vec2& model_;
  bool fused_attention_;
  Clips clips_;
  at::Tensor live_rows_;  // [1]
  at::Tensor features_;
  Activations activations_;
  at::Tensor logits_;
};

}  // namespace ws
