// From a clip's samples to its features: the normalisation of the input, and the stack of convolutions.
//
// Only the two sets of statistics depend on the whole clip, and the host takes those from its own samples, so they see
// no padding. The rest runs in pieces of a fixed size, one graph for each, whose memory does not grow with the clip.
#pragma once

#include <span>

#include "graphs/graph_cache.h"
#include "models/wav2vec2.h"

namespace ws {

class Wav2Vec2Stem {
 public:
  Wav2Vec2Stem(const Wav2Vec2& model, bool graphs, GraphStats& stats);
  Wav2Vec2Stem(const Wav2Vec2Stem&) = delete;
  Wav2Vec2Stem& operator=(const Wav2Vec2Stem&) = delete;

  // Launches the filling of `features`, [config.frames(samples), channels].
  void run(const at::Tensor& features, std::span<const float> samples);

  // The most frames in a piece. A CPU's piece stays in its cache, and a GPU's fills it.
  static int64_t piece_frames(bool on_cpu) { return on_cpu ? 64 : 1024; }

 private:
  // Launches the convolutions for that many frames.
  void convolve(int64_t frames) const;

  const Wav2Vec2& model_;
  int64_t piece_;
  at::Tensor host_filters_;  // these two in double precision
  Norm host_norm_;
  std::vector<float> host_samples_;
  at::Tensor samples_;
  at::Tensor filters_;               // the clip's own
  std::vector<at::Tensor> outputs_;  // [length, channels] of each convolution
  GraphCache<int64_t> graphs_;
};

}  // namespace ws
