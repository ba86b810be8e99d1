#include "csrc/plan/ctc_probe.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ws {
namespace {

// The shares of the products' work that may stay in 16 bits. They are tried in turn, since a larger one can be worse.
constexpr std::array kSparedShares = {0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 0.8};

// Each product is tried alone, on this much of the first few clips.
constexpr size_t kExcerpts = 4;
constexpr size_t kExcerptSamples = 2 * kWhisperSampleRate;

// `exact`, with the products of `quantized` that `plan` quantises.
Wav2Vec2 assemble(Wav2Vec2 exact, Wav2Vec2Weights quantized, const Plan& plan) {
  const auto twins = quantized.products();
  for (size_t i = 0; const auto& [product, weight] : exact.products()) {
    if (plan.quantizes(product)) *weight = *twins[i].second;
    ++i;
  }
  return {exact.config, exact, exact.ops, plan};
}

struct Product {
  std::string name;
  double share = 0;  // of all products' work
  double harm = 0;   // the divergence when it alone is quantised
};

// Those that do the most harm for the work that they save come first.
std::vector<Product> rank_products(const Wav2Vec2& exact, Wav2Vec2Weights quantized, const Speech& speech,
                                   const std::function<void()>& tick) {
  std::vector<std::span<const float>> excerpts;
  for (const std::vector<float>& clip : speech) {
    if (excerpts.size() == kExcerpts || exact.config.frames(std::ssize(clip)) == 0) continue;
    const size_t length = std::min(kExcerptSamples, clip.size());
    excerpts.push_back(std::span(clip).subspan((clip.size() - length) / 2, length));
  }
  const CtcJudge judge(exact, excerpts);
  const std::vector<int64_t> lengths = exact.config.lengths(exact.config.frames(kExcerptSamples));

  std::vector<Product> products;
  double total = 0;
  for (size_t i = 0; const auto& [name, twin] : quantized.products()) {
    Wav2Vec2 trial = exact;
    *trial.products()[i].second = *twin;
    // The convolutions come first, from the second on. All others have a row for each frame.
    const int64_t rows = lengths[std::min(i++ + 2, lengths.size() - 1)];
    products.push_back({name, static_cast<double>(rows * twin->inputs * twin->outputs), judge.divergence(trial)});
    total += products.back().share;
    tick();
  }
  // Any change at all makes later layers round differently, so the usual harm is not the product's own.
  std::ranges::stable_sort(products, {}, &Product::harm);
  const double usual = products[products.size() / 4].harm;
  for (Product& product : products) {
    product.share /= total;
    product.harm -= usual;
  }
  std::ranges::stable_sort(products, std::greater(), [](const Product& p) { return p.harm / p.share; });
  return products;
}

// `plan` without as many of the products, in their order, as fit in `share`.
Plan sparing(Plan plan, const std::vector<Product>& products, double share) {
  for (const Product& product : products) {
    if (product.share > share) continue;
    share -= product.share;
    plan.unquantized.insert(product.name);
  }
  return plan;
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
  constexpr int64_t kPass = 8;  // in the progress, all of the speech against the excerpts
  int64_t done = 0;
  int64_t expected = 2 * kPass;
  progress(done, expected);
  const CtcJudge judge(exact, {speech.begin(), speech.end()});
  progress(done += kPass, expected);
  CheckedPlan checked{.plan = exact.plan};
  // Adopts the plan if it passes.
  const auto passes = [&](const Plan& plan) {
    const double divergence = judge.divergence(assemble(exact, quantized, plan));
    progress(done += kPass, expected);
    if (divergence > limit) return false;
    checked = {plan, {{Padding::kSilence, divergence}, {Padding::kZeroFeatures, divergence}}};
    return true;
  };
  if (passes(quantized.plan)) return checked;

  expected += std::ssize(Wav2Vec2Weights(quantized).products()) + kPass * std::ssize(kSparedShares);
  const auto products = rank_products(exact, quantized, speech, [&] { progress(++done, expected); });
  for (const double share : kSparedShares) {
    if (passes(sparing(quantized.plan, products, share))) break;
  }
  return checked;
}

}  // namespace ws
