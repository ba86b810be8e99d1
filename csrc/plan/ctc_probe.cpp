#include "csrc/plan/ctc_probe.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>

namespace ws {
namespace {

// `exact`, with the products of `quantized` that `plan` quantises.
Wav2Vec2 assemble(Wav2Vec2 exact, Wav2Vec2Weights quantized, const Plan& plan) {
  const auto twins = quantized.products();
  for (size_t i = 0; const auto& [product, weight] : exact.products()) {
    if (plan.quantizes(product)) *weight = *twins[i].second;
    ++i;
  }
  return {exact.config, exact, exact.ops, plan};
}

}  // namespace

CtcJudge::CtcJudge(const Wav2Vec2& exact, std::vector<std::span<const float>> clips)
    : clips_(std::move(clips)), exact_(log_probs(exact)) {
  if (exact_.numel() == 0) throw std::runtime_error("the speech for calibration is shorter than a frame");
  if (exact_.isnan().any().item<bool>()) throw std::runtime_error("the model computed values that are not numbers");
}

at::Tensor CtcJudge::log_probs(const Wav2Vec2& model) const {
  int64_t longest = model.config.frame_samples();
  for (const auto& clip : clips_) longest = std::max(longest, std::ssize(clip));
  CtcEngine engine(model, {.max_samples = longest, .graphs = false});
  return at::cat(engine.logits(clips_)).log_softmax(1);
}

double CtcJudge::divergence(const Wav2Vec2& model) const {
  const auto mean = (exact_.exp() * (exact_ - log_probs(model))).sum(1).mean().item<double>();
  return std::isnan(mean) ? INFINITY : mean;
}

CheckedPlan probe(const Wav2Vec2& exact, const Wav2Vec2& quantized, const Speech& speech,
                  const std::function<void(int64_t, int64_t)>& progress, double limit) {
  progress(0, 1);
  const CtcJudge judge(exact, {speech.begin(), speech.end()});
  const double divergence = judge.divergence(assemble(exact, quantized, quantized.plan));
  if (divergence > limit) return {.plan = exact.plan};
  return {.plan = quantized.plan,
          .divergence = {{Padding::kSilence, divergence}, {Padding::kZeroFeatures, divergence}}};
}

}  // namespace ws
