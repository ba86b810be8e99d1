#include <gmock/gmock.h>

#include "kernels/backend.h"
#include "models/family.h"
#include "tests/support/files.h"
#include "tests/support/safetensors.h"
#include "tests/support/toy_wav2vec2.h"

namespace ws::test {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Wav2Vec2Test : public ::testing::Test {
 protected:
  Wav2Vec2Test() { write_config(json::object()); }

  void write_config(const json& changes) const {
    json config = json::parse(kToyWav2Vec2Config);
    config.update(changes);
    folder_.write("config.json", config.dump());
  }
  Wav2Vec2Config config() const { return Wav2Vec2Config::load(folder_.path()); }

  at::Tensor logits(const std::map<std::string, at::Tensor>& tensors) const {
    folder_.write("model.safetensors", safetensors(tensors));
    return logits_of(Wav2Vec2::load(folder_.path(), *backend_.ops, Precision::kFp32), {toy_samples(3000)}, {})[0];
  }
  std::map<std::string, at::Tensor> toy_tensors() const {
    ToyWav2Vec2 toy{config()};
    toy.model(*backend_.ops, Precision::kFp32);
    return toy.tensors;
  }

  TempDir folder_;
  Backend backend_{{}};
};

TEST_F(Wav2Vec2Test, TellsTheFamilies) {
  EXPECT_EQ(family_of(folder_.path()), Family::kWav2Vec2);
  write_config({{"model_type", "whisper"}});
  EXPECT_EQ(family_of(folder_.path()), Family::kWhisper);
  write_config({{"model_type", "hubert"}});
  EXPECT_THAT([&] { family_of(folder_.path()); }, ThrowsMessage<std::runtime_error>(HasSubstr("'hubert'")));
}

TEST_F(Wav2Vec2Test, CountsThePublishedModelsFrames) {
  write_config({{"conv_dim", std::vector(7, 512)},
                {"conv_kernel", {10, 3, 3, 3, 3, 2, 2}},
                {"conv_stride", {5, 2, 2, 2, 2, 2, 2}}});
  const Wav2Vec2Config published = config();
  EXPECT_EQ(published.frame_samples(), 400);
  EXPECT_EQ(published.hop_samples(), 320);
  for (int64_t samples = 0; samples < 2000; ++samples) {
    EXPECT_EQ(published.frames(samples), samples < 400 ? 0 : (samples - 80) / 320);
  }
}

TEST_F(Wav2Vec2Test, RefusesByNameWhatItCannotRun) {
  const std::vector<std::tuple<std::string, json, std::string>> cases = {
      {"add_adapter", true, "add_adapter"},
      {"adapter_attn_dim", 16, "adapter_attn_dim"},
      {"architectures", json::array({"Wav2Vec2ForPreTraining"}), "no CTC head"},
      {"num_attention_heads", 4, "must have 64 dimensions"},
      {"hidden_act", "relu", "hidden_act is 'relu'"},
      {"feat_extract_norm", "batch", "feat_extract_norm"},
      {"layer_norm_eps", 1e-12, "layer_norm_eps"},
      {"num_conv_pos_embedding_groups", 16, "num_conv_pos_embedding_groups"},
      {"conv_stride", {5, 4, 4}, "the same layers"},
      {"conv_stride", {5, 0, 4, 4}, "conv_stride is out of range"},
      {"conv_stride", {500, 400, 400, 400}, "conv_stride give frames"},
      {"conv_dim", {128, 100, 128, 128}, "conv_dim"},
      {"pad_token_id", 7, "pad_token_id"},
      {"hidden_size", "wide", "hidden_size"}};
  for (const auto& [key, value, cause] : cases) {
    write_config({{key, value}});
    EXPECT_THAT([&] { config(); },
                ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("config.json"), HasSubstr(cause))));
  }
  write_config({{"add_adapter", false}, {"adapter_attn_dim", nullptr}, {"architectures", nullptr}});
  EXPECT_NO_THROW(config());
}

TEST_F(Wav2Vec2Test, ReadsTheFeatureExtractorFromEitherFile) {
  EXPECT_TRUE(config().normalize);
  folder_.write("preprocessor_config.json", R"({"do_normalize": false, "sampling_rate": 16000})");
  folder_.write("processor_config.json", R"({"processor_class": "Wav2Vec2Processor"})");
  EXPECT_FALSE(config().normalize);
  folder_.write("processor_config.json", R"({"feature_extractor": {"do_normalize": true}})");
  EXPECT_TRUE(config().normalize);
  folder_.write("processor_config.json", R"({"feature_extractor": {"sampling_rate": 8000}})");
  EXPECT_THAT([&] { config(); }, ThrowsMessage<std::runtime_error>(HasSubstr("sampling_rate is 8000")));
}

TEST_F(Wav2Vec2Test, TakesWeightNormUnderBothNames) {
  auto tensors = toy_tensors();
  const at::Tensor expected = logits(tensors);
  const std::string name = "wav2vec2.encoder.pos_conv_embed.conv.";
  for (const auto& [older, newer] : {std::pair("weight_g", "original0"), std::pair("weight_v", "original1")}) {
    tensors[name + older] = tensors.extract(name + "parametrizations.weight." + newer).mapped();
  }
  EXPECT_TRUE(logits(tensors).equal(expected));
}

TEST_F(Wav2Vec2Test, RefusesWeightsWithoutAHead) {
  auto tensors = toy_tensors();
  tensors.erase("lm_head.weight");
  EXPECT_THAT([&] { logits(tensors); }, ThrowsMessage<std::runtime_error>(HasSubstr("no CTC head")));
}

}  // namespace
}  // namespace ws::test
