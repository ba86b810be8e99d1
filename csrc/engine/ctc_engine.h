// Runs wav2vec2 on clips. Samples go in and each frame's logits come out; one thread drives it.
#pragma once

#include <span>
#include <vector>

#include "kernels/devices.h"
#include "models/wav2vec2_encoder.h"
#include "models/wav2vec2_stem.h"

namespace ws {

struct CtcOptions {
  int64_t clips = 1;             // the most in one pass, whose frames are packed into a bucket of rows
  int64_t max_samples = 640000;  // of a clip
  bool graphs = true;
  bool fused_attention = true;  // off: ATen writes out scores and softmax, like transformers' eager attention
};

// The bytes that weights and buffers take.
int64_t memory_needed(const Wav2Vec2Config& config, Precision precision, const CtcOptions& options,
                      DeviceKind device = DeviceKind::kCpu);

class CtcEngine {
 public:
  // Allocates every buffer and, for the fused kernels, captures every graph. `model` must outlive the engine. Throws if
  // an option is out of range.
  CtcEngine(const Wav2Vec2& model, const CtcOptions& options);

  // For each of any number of clips, at 16 kHz and not yet normalised: [config.frames(its samples), vocabulary] fp32 on
  // the host, contiguous and the caller's own. A clip's neighbours do not change them. Waits for the device. Throws
  // std::invalid_argument, before any work, if a clip is too long.
  std::vector<at::Tensor> logits(std::span<const std::span<const float>> clips);

  const CtcOptions& options() const { return options_; }
  const GraphStats& graph_stats() const { return stats_; }

 private:
  PassShape shape_of(int64_t rows, int64_t clips, int64_t longest) const;
  std::vector<at::Tensor> run_pass(std::span<const std::span<const float>> clips);

  const Wav2Vec2& model_;
  CtcOptions options_;
  int64_t max_frames_;
  bool packs_;  // whether attention takes packed rows as they are; ATen's pads each clip to the longest
  GraphStats stats_;
  Wav2Vec2Stem stem_;
  Wav2Vec2Encoder encoder_;
  GraphCache<PassShape> graphs_;
};

}  // namespace ws
