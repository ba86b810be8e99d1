// A small wav2vec2 whose weights and audio come from a formula, which tests/engine/make_wav2vec2_cases.py also has.
#pragma once

#include <cmath>
#include <map>

#include "csrc/engine/ctc_engine.h"

namespace ws::test {

// From -1 to 1.
inline std::vector<float> uniform(const std::string& name, int64_t count) {
  uint32_t seed = 0;
  for (const char letter : name) seed = seed * 31 + letter;
  std::vector<float> values(count);
  for (float& value : values) {
    uint32_t bits = seed++;
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 16)) * 0x45D9F3B;
    value = static_cast<float>(bits >> 8) / (1 << 23) - 1;
  }
  return values;
}

inline std::vector<float> toy_samples(int64_t length) {
  std::vector<float> samples = uniform(std::to_string(length), length);
  for (float& sample : samples) sample = sample / 4 + 0.125F;
  return samples;
}

// The config.json of ToyWav2Vec2::like(false).
inline constexpr const char* kToyWav2Vec2Config = R"({
  "model_type": "wav2vec2", "conv_dim": [128, 128, 256, 128], "conv_kernel": [10, 7, 3, 4], "conv_stride": [5, 4, 4, 4],
  "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 4, "hidden_size": 128, "intermediate_size": 256,
  "num_attention_heads": 2, "num_hidden_layers": 2, "vocab_size": 7})";

// Makes each tensor when it is first asked for, and keeps it. Weight norm has its newer names.
struct ToyWav2Vec2 {
  at::Tensor operator()(const std::string& name, at::IntArrayRef shape, bool /*optional*/, Precision /*held*/) {
    if (name.ends_with("weight_g") || name.ends_with("weight_v") || name.find(".input_") != std::string::npos)
      return {};
    at::Tensor& tensor = tensors[name];
    if (tensor.defined()) return tensor;
    tensor = allocate(shape, at::kFloat);
    std::ranges::copy(uniform(name, tensor.numel()), tensor.data_ptr<float>());
    if (name.ends_with("norm.weight") || name.ends_with("original0")) return tensor.div_(4).add_(1);
    return name.ends_with("bias") ? tensor.div_(4) : tensor.mul_(2 / std::sqrt(tensor[0].numel()));
  }

  Wav2Vec2 model(Ops& ops, const Plan& plan) { return {config, std::ref(*this), ops, plan}; }

  // Like the base models, or with `large` like the large ones.
  static ToyWav2Vec2 like(bool large) {
    return {{.convolutions = {{128, 10, 5}, {128, 7, 4}, {256, 3, 4}, {128, 4, 4}},
             .convolution_bias = large,
             .group_norm = !large,
             .pre_norm = large,
             .position_taps = 16,
             .position_groups = 4,
             .width = 128,
             .hidden = 256,
             .layers = 2,
             .vocabulary = 7}};
  }

  Wav2Vec2Config config;
  std::map<std::string, at::Tensor> tensors;
};

inline std::vector<at::Tensor> logits_of(const Wav2Vec2& model, const std::vector<std::vector<float>>& clips,
                                         const CtcOptions& options) {
  return CtcEngine(model, options).logits(std::vector<std::span<const float>>(clips.begin(), clips.end()));
}

}  // namespace ws::test
