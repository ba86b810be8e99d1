// Finds the products that a wav2vec2 checkpoint can afford to quantise. Nothing is timed, so a run repeats.
#pragma once

#include <functional>

#include "csrc/engine/ctc_engine.h"
#include "csrc/plan/checked_plan.h"
#include "csrc/plan/speech.h"

namespace ws {

// The most mean KL divergence per frame that a plan may have. docs/plans.md has the measurements behind it.
inline constexpr double kFrameDivergenceLimit = 0.02;

// A model's log-probabilities for some speech, to compare others with.
class CtcJudge {
 public:
  // The speech must outlive the judge.
  CtcJudge(const Wav2Vec2& exact, std::vector<std::span<const float>> clips);

  // The mean KL divergence per frame; infinite if the model computes values that are not numbers.
  double divergence(const Wav2Vec2& model) const;

 private:
  at::Tensor log_probs(const Wav2Vec2& model) const;

  std::vector<std::span<const float>> clips_;
  at::Tensor exact_;  // [frames of all clips, vocabulary]
};

// Both are the same checkpoint on the same ops. The result has the precision of `exact` if quantisation does not pay.
CheckedPlan probe(const Wav2Vec2& exact, const Wav2Vec2& quantized, const Speech& speech,
                  const std::function<void(int64_t done, int64_t expected)>& progress,
                  double limit = kFrameDivergenceLimit);

}  // namespace ws
