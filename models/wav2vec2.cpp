#include "models/wav2vec2.h"

#include <ATen/TensorOperators.h>

#include "models/checkpoint.h"
#include "models/fail.h"
#include "models/layer_packer.h"

namespace ws {
namespace {

constexpr const char* kProjection = "feature_projection.projection";

std::string convolution_name(size_t index) { return c10::str("feature_extractor.conv_layers.", index, "."); }
std::string layer_name(size_t index) { return c10::str("encoder.layers.", index, "."); }

class Wav2Vec2Packer : public LayerPacker {
 public:
  Wav2Vec2Packer(const Wav2Vec2& model, const Packer& pack)
      : LayerPacker(pack, "wav2vec2.", model.config.width), ops_(model.ops), config_(model.config) {}

  at::Tensor waveform_filters() const {
    const auto [matrix, bias] = convolution_operands(0);
    const at::Tensor filters = allocate({matrix.size(1) + 1, matrix.size(0)}, at::kFloat, ops_.device());
    filters.narrow(0, 0, matrix.size(1)).copy_(matrix.t());
    if (bias.defined()) filters[-1].copy_(bias);
    return filters;
  }

  Weight convolution(size_t index) const {
    const auto [matrix, bias] = convolution_operands(index);
    return ops_.pack_linear(matrix, bias, pack_.precision(convolution_name(index) + "conv"));
  }

  // Weight norm stores each tap as a length and a direction, under names that changed with PyTorch 2.1.
  Weight positions(const TensorSource& source) const {
    const std::string name = "encoder.pos_conv_embed.conv";
    const auto part = [&](const char* older, const char* newer, at::IntArrayRef shape) {
      const at::Tensor stored = source(prefix_ + name + older, shape, true, Precision::kFp32);
      return (stored.defined() ? stored : pack_.read(prefix_ + name + newer, shape)).to(at::kFloat);
    };
    const int64_t taps = config_.position_taps;
    const at::Tensor lengths = part(".weight_g", ".parametrizations.weight.original0", {1, 1, taps});
    const at::Tensor directions =
        part(".weight_v", ".parametrizations.weight.original1", {width_, width_ / config_.position_groups, taps});
    const at::Tensor filters = directions * (lengths / directions.square().sum(at::IntArrayRef{0, 1}, true).sqrt());
    return ops_.pack_position_conv(filters, bias(name, width_), pack_.float_precision());
  }

  // With the norms that have its name.
  Wav2Vec2::Layer layer(size_t index) const {
    const std::string name = layer_name(index);
    return {{norm(name + "layer_norm"),
             {projections(name + "attention", "qkv")},
             {linear(name + "attention.out_proj", width_, width_)}},
            {norm(name + "final_layer_norm"),
             {linear(name + "feed_forward.intermediate_dense", config_.hidden, width_)},
             {linear(name + "feed_forward.output_dense", width_, config_.hidden)}}};
  }

 private:
  // The filters as [outputs, taps * channels], and the bias if there is one.
  std::pair<at::Tensor, at::Tensor> convolution_operands(size_t index) const {
    const std::string name = convolution_name(index) + "conv";
    const Wav2Vec2Config::Convolution& shape = config_.convolutions[index];
    const int64_t channels = index == 0 ? 1 : config_.convolutions[index - 1].channels;
    return {pack_.read(prefix_ + name + ".weight", {shape.channels, channels, shape.taps}).transpose(1, 2).flatten(1),
            config_.convolution_bias ? bias(name, shape.channels) : at::Tensor()};
  }

  Ops& ops_;
  const Wav2Vec2Config& config_;
};

}  // namespace

Wav2Vec2Weights::Wav2Vec2Weights(const Wav2Vec2Config& config)
    : convolutions(config.convolutions.size() - 1),
      convolution_norms(config.convolutions.size()),
      layers(config.layers) {}

std::vector<std::pair<std::string, Wav2Vec2Weights::Product*>> Wav2Vec2Weights::products() {
  std::vector<std::pair<std::string, Product*>> all;
  all.reserve(convolutions.size());
  for (size_t i = 0; i < convolutions.size(); ++i) all.emplace_back(convolution_name(i + 1) + "conv", &convolutions[i]);
  all.emplace_back(kProjection, &projection);
  for (size_t i = 0; i < layers.size(); ++i) {
    const std::string name = layer_name(i);
    all.insert(all.end(), {{name + "attention.qkv_proj", &layers[i].attention.in},
                           {name + "attention.out_proj", &layers[i].attention.out},
                           {name + "feed_forward.intermediate_dense", &layers[i].mlp.in},
                           {name + "feed_forward.output_dense", &layers[i].mlp.out}});
  }
  return all;
}

Wav2Vec2::Wav2Vec2(Wav2Vec2Config config_in, Wav2Vec2Weights weights, Ops& ops, Plan plan_in)
    : Wav2Vec2Weights(std::move(weights)),
      config(std::move(config_in)),
      ops(ops),
      plan(std::move(plan_in)),
      activation_dtype(operand_dtype(ops.float_precision(plan.precision))) {}

Wav2Vec2::Wav2Vec2(const Wav2Vec2Config& config_in, const TensorSource& source, Ops& ops, const Plan& plan_in)
    : Wav2Vec2(config_in, Wav2Vec2Weights(config_in), ops, plan_in) {
  const Packer tensors(source, ops, plan);
  const Wav2Vec2Packer pack(*this, tensors);

  const at::Tensor letters =
      source("lm_head.weight", {config.vocabulary, config.width}, true, tensors.float_precision());
  if (!letters.defined()) {
    fail(
        "the checkpoint has no CTC head (lm_head.weight), so it cannot transcribe: use one that was fine-tuned for "
        "that");
  }
  head = ops.pack_linear(letters, tensors.read("lm_head.bias", {config.vocabulary}), tensors.float_precision());

  waveform_filters = pack.waveform_filters();
  for (size_t i = 0; i < config.convolutions.size(); ++i) {
    if (i > 0) convolutions[i - 1] = {pack.convolution(i)};
    if (i > 0 && config.group_norm) continue;
    convolution_norms[i] = pack.norm(convolution_name(i) + "layer_norm", config.convolutions[i].channels);
  }
  const int64_t channels = config.convolutions.back().channels;
  projection = {pack.linear(kProjection, config.width, channels), pack.norm("feature_projection.layer_norm", channels)};
  positions = pack.positions(source);

  // In a post-norm model the encoder's own norm comes first, and each of the others one block later.
  final_norm = pack.norm("encoder.layer_norm");
  for (size_t i = 0; i < layers.size(); ++i) {
    layers[i] = pack.layer(i);
    for (Block* block : {&layers[i].attention, &layers[i].mlp}) {
      if (!config.pre_norm) std::swap(final_norm, block->norm);
      block->in.input = block->norm;
    }
  }

  // What a balanced product has in place of its norm, or of none.
  for (const auto& [name, product] : products()) {
    for (const auto& [suffix, tensor] :
         {std::pair(".input_gain", &product->input.gain), std::pair(".input_bias", &product->input.bias)}) {
      const at::Tensor own = source("wav2vec2." + name + suffix, {product->inputs}, true, Precision::kFp32);
      if (own.defined()) *tensor = own.to(ops.device(), at::kFloat, false, /*copy=*/true);
    }
  }
}

Wav2Vec2 Wav2Vec2::load(const std::filesystem::path& folder, Ops& ops, const Plan& plan) {
  const Wav2Vec2Config config = Wav2Vec2Config::load(folder);
  return {config, Checkpoint(folder).source(), ops, plan};
}

}  // namespace ws
