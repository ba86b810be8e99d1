#include "csrc/plan/balance.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>

#include <random>

#include "csrc/engine/ctc_engine.h"
#include "kernels/forwarding_ops.h"

namespace ws {
namespace {

constexpr size_t kMostSamples = 32000;  // of each clip

// Sums each product's inputs, after their norm. Runs eagerly.
class InputMeter final : public ForwardingOps {
 public:
  struct Sums {
    int64_t rows = 0;
    at::Tensor values;
    at::Tensor squares;
  };

  explicit InputMeter(Ops& ops) : ops_(ops) {}

  void linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) override {
    stream().launch_aten([&] {
      const Norm& norm = fusion.norm;
      at::Tensor rows = x.narrow(0, 0, fusion.live_rows.defined() ? fusion.live_rows.item<int64_t>() : x.size(0));
      rows = rows.to(at::kFloat);
      if (norm.gain.defined()) rows = at::layer_norm(rows, {x.size(1)}, norm.gain, norm.bias, kNormEpsilon);
      Sums& own = sums[weight.values.data_ptr()];
      own.values = own.rows == 0 ? rows.sum(0) : own.values + rows.sum(0);
      own.squares = own.rows == 0 ? rows.square().sum(0) : own.squares + rows.square().sum(0);
      own.rows += rows.size(0);
    });
    ops_.linear(out, x, weight, fusion);
  }

  std::map<void*, Sums> sums;  // by the weight

 private:
  Ops& ops(Kernel /*kernel*/) const override { return ops_; }

  Ops& ops_;
};

// An input that other speech wakes must not be blown up for being idle here, so no size is far below the usual one.
at::Tensor sizes(const at::Tensor& squares) {
  const at::Tensor positive = squares.clamp_min(1e-20);
  return (positive + positive.median() / 4).sqrt();
}

// Each 1 or -1, from the generator's own bits: the standard's distributions differ between libraries.
at::Tensor random_signs(int64_t count) {
  std::mt19937 random(count);
  at::Tensor signs = allocate({count}, at::kFloat);
  std::generate_n(signs.data_ptr<float>(), count, [&] { return random() % 2 == 0 ? 1.0F : -1.0F; });
  return signs;
}

struct Changes {
  std::map<std::string, at::Tensor> replaced;  // or added
  std::map<std::string, at::Tensor> divisors;  // of matrices, which are too large to keep
};

// `taps` is 0 unless the product is a convolution, which is stored as [outputs, channels, taps].
void balance(const TensorSource& source, const std::string& name, const Wav2Vec2::Product& product, int64_t taps,
             const InputMeter::Sums& sums, Changes& changes) {
  const std::string prefix = "wav2vec2." + name;
  std::vector<std::string> modules = {prefix};
  if (const size_t joined = prefix.find("qkv_"); joined != std::string::npos) {
    modules.clear();
    for (const char* letter : {"q", "k", "v"}) modules.push_back(std::string(prefix).replace(joined, 3, letter));
  }
  const int64_t outputs = product.outputs / std::ssize(modules);
  const auto read = [&](const std::string& tensor, at::IntArrayRef shape) {
    return source(tensor, shape, false, Precision::kFp32).to(at::kFloat);
  };
  std::vector<at::Tensor> matrices;
  matrices.reserve(modules.size());
  for (const std::string& module : modules) {
    matrices.push_back(taps == 0 ? read(module + ".weight", {outputs, product.inputs})
                                 : read(module + ".weight", {outputs, product.inputs / taps, taps}).mT().flatten(1));
  }

  const Norm& norm = product.input;
  const at::Tensor centre = sums.values.cpu() * (norm.gain.defined() ? 1.0 / static_cast<double>(sums.rows) : 0.0);
  const at::Tensor spread = sizes(sums.squares.cpu() / sums.rows - centre.square());
  const at::Tensor ratio = (sizes(at::cat(matrices).square().sum(0)) / spread).sqrt();
  const at::Tensor scale = ratio / ratio.median() * random_signs(product.inputs);

  changes.replaced[prefix + ".input_gain"] = norm.gain.defined() ? norm.gain.cpu() * scale : scale;
  for (const std::string& module : modules) {
    changes.divisors[module + ".weight"] = taps == 0 ? scale : scale.view({taps, -1}).t();
  }
  if (!norm.gain.defined()) return;
  changes.replaced[prefix + ".input_bias"] = (norm.bias.cpu() - centre) * scale;
  for (size_t i = 0; i < modules.size(); ++i) {
    if (modules[i].ends_with("k_proj")) continue;  // keys get no bias
    changes.replaced[modules[i] + ".bias"] = read(modules[i] + ".bias", {outputs}).addmv(matrices[i], centre);
  }
}

}  // namespace

TensorSource balanced(TensorSource original, Wav2Vec2 exact, const Plan& plan, const Speech& speech) {
  InputMeter meter(exact.ops);
  std::vector<std::span<const float>> clips;
  for (const std::vector<float>& clip : speech) clips.emplace_back(clip.data(), std::min(clip.size(), kMostSamples));
  const Wav2Vec2 watched(exact.config, exact, meter, exact.plan);
  CtcEngine(watched, {.max_samples = kMostSamples, .graphs = false}).logits(clips);

  Changes changes;
  const auto& convolutions = exact.config.convolutions;
  for (size_t i = 0; const auto& [name, product] : exact.products()) {
    const int64_t taps = ++i < convolutions.size() ? convolutions[i].taps : 0;
    if (plan.quantizes(name))
      balance(original, name, *product, taps, meter.sums.at(product->values.data_ptr()), changes);
  }
  return [original = std::move(original), changes](const std::string& name, at::IntArrayRef shape, bool optional,
                                                   Precision held) {
    if (changes.replaced.contains(name)) return changes.replaced.at(name);
    if (!changes.divisors.contains(name)) return original(name, shape, optional, held);
    return (original(name, shape, optional, Precision::kFp32) / changes.divisors.at(name)).contiguous();
  };
}

TensorSource balanced(const Checkpoint& checkpoint, const Wav2Vec2Config& config, Ops& ops, const Plan& plan) {
  return balanced(checkpoint.source(), {config, checkpoint.source(), ops, ops.float_precision(plan.precision)}, plan,
                  built_in_speech());
}

}  // namespace ws
