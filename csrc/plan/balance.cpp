#include "csrc/plan/balance.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/layer_norm.h>

#include "csrc/engine/ctc_engine.h"
#include "kernels/forwarding_ops.h"

namespace ws {
namespace {

constexpr size_t kMostSamples = 48000;  // of each clip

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

Wav2Vec2::Product balance(Ops& ops, const Wav2Vec2::Product& plain, const InputMeter::Sums& sums, Precision precision,
                          bool makes_keys) {
  const bool has_norm = plain.input.gain.defined();
  const at::Tensor matrix = plain.values.narrow(0, 0, plain.outputs);
  const at::Tensor centre = sums.values.cpu() * (has_norm ? 1.0 / static_cast<double>(sums.rows) : 0.0);
  at::Tensor scale = (sizes(matrix.square().sum(0)) / sizes(sums.squares.cpu() / sums.rows - centre.square())).sqrt();
  scale = scale / scale.median();

  const at::Tensor bias = plain.bias.defined() ? plain.bias.addmv(matrix, centre) : matrix.mv(centre);
  if (makes_keys) bias.chunk(3)[1].zero_();  // softmax cancels it, and centred keys lose less in 16 bits
  const Norm& norm = plain.input;
  return {ops.pack_linear(matrix / scale, bias, precision),
          has_norm ? Norm{(norm.gain * scale).to(ops.device()), ((norm.bias - centre) * scale).to(ops.device())}
                   : Norm{scale.to(ops.device())}};
}

}  // namespace

Wav2Vec2 quantize_balanced(Wav2Vec2 exact, Wav2Vec2Weights plain, const Plan& plan, const Speech& speech) {
  InputMeter meter(exact.ops);
  std::vector<std::span<const float>> clips;
  for (const std::vector<float>& clip : speech) clips.emplace_back(clip.data(), std::min(clip.size(), kMostSamples));
  const Wav2Vec2 watched(exact.config, exact, meter, exact.plan);
  CtcEngine(watched, {.max_samples = kMostSamples, .graphs = false}).logits(clips);

  const auto sources = plain.products();
  for (size_t i = 0; const auto& [name, product] : exact.products()) {
    const Wav2Vec2::Product& source = *sources[i++].second;
    if (!plan.quantizes(name)) continue;
    *product = balance(exact.ops, source, meter.sums.at(product->values.data_ptr()), plan.precision,
                       name.ends_with("qkv_proj"));
  }
  return {exact.config, exact, exact.ops, plan};
}

}  // namespace ws
