#include "models/whisper.h"

#include "models/checkpoint.h"
#include "models/layer_packer.h"
#include "models/mel_filters.h"

namespace ws {
namespace {

class WhisperPacker : public LayerPacker {
 public:
  WhisperPacker(const Whisper& model, const Packer& pack)
      : LayerPacker(pack, "model.", model.config.width), ops_(model.ops) {}

  Weight conv(const std::string& name, int64_t channels) const {
    return ops_.pack_conv(pack_.read("model." + name + ".weight", {width_, channels, 3}, pack_.float_precision()),
                          bias(name, width_), pack_.float_precision());
  }

  Block attention(const std::string& name, std::string_view letters) const {
    return {norm(name + "_layer_norm"), projections(name, letters), linear(name + ".out_proj", width_, width_)};
  }

  Block mlp(const std::string& layer, int64_t hidden) const {
    return {norm(layer + "final_layer_norm"), linear(layer + "fc1", hidden, width_),
            linear(layer + "fc2", width_, hidden)};
  }

 private:
  Ops& ops_;
};

// In int8 the embeddings are restored from the rounded table, so that a converted folder needs it only once.
void pack_tokens(Whisper& model, const Packer& pack, const TensorSource& source) {
  const std::array shape = {model.config.vocabulary, model.config.width};
  const std::string table = "model.decoder.embed_tokens.weight";
  const std::string own = std::string(kVocabulary) + ".weight";
  const bool tied = !source(own, shape, true, pack.precision(kVocabulary)).defined();
  if (pack.precision(kVocabulary) == Precision::kInt8) {
    const Int8Matrix rounded = pack.read_int8(table, shape);
    model.token_embeddings = rounded.restore(model.activation_dtype).to(model.ops.device());
    model.vocabulary = (tied ? rounded : pack.read_int8(own, shape)).pack(model.ops, {});
  } else {
    model.token_embeddings = pack.copy(table, shape, pack.float_precision());
    model.vocabulary = pack.product(kVocabulary, {tied ? table : own}, shape, {});
  }
}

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
  const Packer tensors(source, ops, plan);
  const WhisperPacker pack(*this, tensors);

  // The largest tensor comes first, while memory has the most room for its unpacked form.
  pack_tokens(*this, tensors, source);

  mel_filters = ops.pack_mel(mel_filter_bank(config.mels));
  conv1 = pack.conv("encoder.conv1", config.mels);
  conv2 = pack.conv("encoder.conv2", config.width);
  audio_positions = tensors.copy("model.encoder.embed_positions.weight", {config.audio_frames, config.width});
  for (int64_t i = 0; i < config.encoder_layers; ++i) {
    const std::string layer = c10::str("encoder.layers.", i, ".");
    encoder.push_back({pack.attention(layer + "self_attn", "qkv"), pack.mlp(layer, config.encoder_hidden)});
  }
  encoder_norm = pack.norm("encoder.layer_norm");

  text_positions = tensors.copy("model.decoder.embed_positions.weight", {config.text_positions, config.width});
  for (int64_t i = 0; i < config.decoder_layers; ++i) {
    const std::string layer = c10::str("decoder.layers.", i, ".");
    decoder.push_back({pack.attention(layer + "self_attn", "qkv"), pack.attention(layer + "encoder_attn", "q"),
                       pack.projections(layer + "encoder_attn", "kv"), pack.mlp(layer, config.decoder_hidden)});
  }
  decoder_norm = pack.norm("decoder.layer_norm");
}

Whisper Whisper::load(const std::filesystem::path& folder, Ops& ops, const Plan& plan) {
  WhisperConfig config = WhisperConfig::load(folder);
  return {std::move(config), Checkpoint(folder).source(), ops, plan};
}

}  // namespace ws
