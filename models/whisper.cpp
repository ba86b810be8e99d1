#include "models/whisper.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "models/checkpoint.h"
#include "models/mel_filters.h"

namespace ws {
namespace {

constexpr const char* kVocabulary = "proj_out";

class Packer {
 public:
  Packer(const Whisper& model, const Whisper::TensorSource& source)
      : source_(source), ops_(model.ops), plan_(model.plan), width_(model.config.width) {}

  at::Tensor read(const std::string& name, at::IntArrayRef shape) const {
    return source_("model." + name, shape, false);
  }

  at::Tensor copy(const std::string& name, at::IntArrayRef shape, at::ScalarType dtype = at::kFloat) const {
    return allocate(shape, dtype, ops_.device()).copy_(read(name, shape));
  }

  Norm norm(const std::string& name) const {
    return {copy(name + ".weight", {width_}), copy(name + ".bias", {width_})};
  }

  Weight conv(const std::string& name, int64_t channels) const {
    return ops_.pack_conv(read(name + ".weight", {width_, channels, 3}), read(name + ".bias", {width_}),
                          ops_.float_precision(plan_.precision));
  }

  Precision precision(const std::string& product) const {
    return plan_.quantizes(product) ? plan_.precision : ops_.float_precision(plan_.precision);
  }

  Weight linear(const std::string& name, int64_t outputs, int64_t inputs) const {
    return ops_.pack_linear(read(name + ".weight", {outputs, inputs}), read(name + ".bias", {outputs}),
                            precision(name));
  }

  // Projections of the same input, such as "qkv", as one product. Keys have no bias.
  Weight projections(const std::string& attention, std::string_view letters) const {
    std::vector<at::Tensor> matrices;
    std::vector<at::Tensor> biases;
    for (const char letter : letters) {
      const std::string name = attention + "." + letter + "_proj";
      matrices.push_back(read(name + ".weight", {width_, width_}));
      biases.push_back(letter == 'k' ? at::zeros({width_}) : read(name + ".bias", {width_}));
    }
    // Not from the heap, where temporaries this large would leave holes that stay resident.
    at::Tensor joined = allocate({std::ssize(letters) * width_, width_}, matrices.front().scalar_type());
    return ops_.pack_linear(at::cat_out(joined, matrices), at::cat(biases),
                            precision(c10::str(attention, ".", letters, "_proj")));
  }

  Block attention(const std::string& name, std::string_view letters) const {
    return {norm(name + "_layer_norm"), projections(name, letters), linear(name + ".out_proj", width_, width_)};
  }

  Block mlp(const std::string& layer, int64_t hidden) const {
    return {norm(layer + "final_layer_norm"), linear(layer + "fc1", hidden, width_),
            linear(layer + "fc2", width_, hidden)};
  }

 private:
  const Whisper::TensorSource& source_;
  Ops& ops_;
  const Plan& plan_;
  int64_t width_;
};

}  // namespace

std::vector<std::pair<std::string, Weight*>> WhisperWeights::products() {
  std::vector<std::pair<std::string, Weight*>> all;
  std::string layer;
  const auto add = [&](Block& block, const char* in, const char* out) {
    all.insert(all.end(), {{layer + in, &block.in}, {layer + out, &block.out}});
  };
  for (size_t i = 0; i < encoder.size(); ++i) {
    layer = c10::str("encoder.layers.", i, ".");
    add(encoder[i].attention, "self_attn.qkv_proj", "self_attn.out_proj");
    add(encoder[i].mlp, "fc1", "fc2");
  }
  for (size_t i = 0; i < decoder.size(); ++i) {
    layer = c10::str("decoder.layers.", i, ".");
    add(decoder[i].self_attention, "self_attn.qkv_proj", "self_attn.out_proj");
    all.emplace_back(layer + "encoder_attn.kv_proj", &decoder[i].cross_kv);
    add(decoder[i].cross_attention, "encoder_attn.q_proj", "encoder_attn.out_proj");
    add(decoder[i].mlp, "fc1", "fc2");
  }
  all.emplace_back(kVocabulary, &vocabulary);
  return all;
}

Whisper::Whisper(WhisperConfig config_in, WhisperWeights weights, Ops& ops, Plan plan_in)
    : WhisperWeights(std::move(weights)),
      config(std::move(config_in)),
      ops(ops),
      plan(std::move(plan_in)),
      activation_dtype(operand_dtype(ops.float_precision(plan.precision))) {}

Whisper::Whisper(WhisperConfig config_in, const TensorSource& source, Ops& ops, const Plan& plan_in)
    : Whisper(std::move(config_in), WhisperWeights(), ops, plan_in) {
  const Packer pack(*this, source);

  // The largest tensor comes first, while memory has the most room for its unpacked form.
  const std::array table_shape = {config.vocabulary, config.width};
  const std::string table = "decoder.embed_tokens.weight";
  token_embeddings = pack.copy(table, table_shape, activation_dtype);
  if (const at::Tensor untied = source("proj_out.weight", table_shape, true); untied.defined()) {
    vocabulary = ops.pack_linear(untied, {}, pack.precision(kVocabulary));
  } else {
    vocabulary = ops.pack_linear(pack.read(table, table_shape), {}, pack.precision(kVocabulary));
  }

  mel_filters = ops.pack_mel(mel_filter_bank(config.mels));
  conv1 = pack.conv("encoder.conv1", config.mels);
  conv2 = pack.conv("encoder.conv2", config.width);
  audio_positions = pack.copy("encoder.embed_positions.weight", {config.audio_frames, config.width});
  for (int64_t i = 0; i < config.encoder_layers; ++i) {
    const std::string layer = c10::str("encoder.layers.", i, ".");
    encoder.push_back({pack.attention(layer + "self_attn", "qkv"), pack.mlp(layer, config.encoder_hidden)});
  }
  encoder_norm = pack.norm("encoder.layer_norm");

  text_positions = pack.copy("decoder.embed_positions.weight", {config.text_positions, config.width});
  for (int64_t i = 0; i < config.decoder_layers; ++i) {
    const std::string layer = c10::str("decoder.layers.", i, ".");
    decoder.push_back({pack.attention(layer + "self_attn", "qkv"), pack.attention(layer + "encoder_attn", "q"),
                       pack.projections(layer + "encoder_attn", "kv"), pack.mlp(layer, config.decoder_hidden)});
  }
  decoder_norm = pack.norm("decoder.layer_norm");
}

Whisper Whisper::load(const std::filesystem::path& folder, Ops& ops, const Plan& plan) {
  WhisperConfig config = WhisperConfig::load(folder);
  const Checkpoint checkpoint(folder);
  const auto source = [&](const std::string& name, at::IntArrayRef shape, bool optional) {
    return optional && !checkpoint.contains(name) ? at::Tensor() : checkpoint.read(name, shape);
  };
  return {std::move(config), source, ops, plan};
}

}  // namespace ws
