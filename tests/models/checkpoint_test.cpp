#include <gmock/gmock.h>

#include "kernels/backend.h"
#include "tests/support/files.h"
#include "tests/support/safetensors.h"
#include "tests/support/toy_whisper.h"

namespace ws {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class CheckpointTest : public ::testing::Test {
 protected:
  // The weights are rounded to values that all three stored types hold exactly.
  CheckpointTest() {
    weights_.model(*backend_.ops, Precision::kFp32);
    for (auto& [name, tensor] : weights_.tensors) tensor = tensor.to(at::kHalf).to(at::kBFloat16).to(at::kFloat);
    write_configs();
  }

  void write_configs() {
    folder_.write("config.json", config_.dump());
    folder_.write("generation_config.json", generation_.dump());
  }

  std::string stored_as(at::ScalarType dtype, size_t misalignment = 0) {
    auto tensors = weights_.tensors;
    for (auto& [name, tensor] : tensors) tensor = tensor.to(dtype);
    return test::safetensors(tensors, misalignment);
  }

  static double fingerprint(const Whisper& model) {
    Engine engine(model, {.slots = 1, .max_length = 20});
    const auto clips = test::toy_clips(1);
    return test::run_all(engine, {{.window = {.samples = clips[0]},
                                   .prompt = model.config.tokens.prompt("", Task::kTranscribe)}})[0]
        .log_prob;
  }

  Whisper load() { return Whisper::load(folder_.path(), *backend_.ops, Precision::kFp32); }
  void expect_loads() { EXPECT_EQ(fingerprint(load()), fingerprint(weights_.model(*backend_.ops, Precision::kFp32))); }
  void expect_refused(const std::string& cause) {
    EXPECT_THAT([&] { load(); }, ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  }

  Backend backend_{{}};
  test::ToyWeights weights_;
  test::TempDir folder_;
  json config_ = json::parse(R"({"model_type": "whisper", "num_mel_bins": 80, "d_model": 128, "encoder_layers": 2,
    "encoder_ffn_dim": 256, "decoder_layers": 2, "decoder_ffn_dim": 256, "encoder_attention_heads": 2,
    "decoder_attention_heads": 2, "max_source_positions": 130, "max_target_positions": 80, "vocab_size": 41,
    "decoder_start_token_id": 34, "eos_token_id": 33, "suppress_tokens": [7]})");
  json generation_ = json::parse(R"({"is_multilingual": true, "no_timestamps_token_id": 40,
    "lang_to_id": {"<|en|>": 35, "<|de|>": 36, "<|hi|>": 37}, "task_to_id": {"translate": 38, "transcribe": 39},
    "suppress_tokens": [1, 34, 35, 36, 37, 38, 39, 40], "begin_suppress_tokens": [33]})");
};

TEST_F(CheckpointTest, EveryStoredTypeGivesTheSameModel) {
  for (const at::ScalarType dtype : {at::kFloat, at::kHalf, at::kBFloat16}) {
    for (const size_t misalignment : {0, 1}) {
      folder_.write("model.safetensors", stored_as(dtype, misalignment));
      expect_loads();
    }
  }
}

TEST_F(CheckpointTest, ShardsGiveTheSameModel) {
  std::map<std::string, std::map<std::string, at::Tensor>> shards;
  json index;
  for (const auto& [name, tensor] : weights_.tensors) {
    const std::string shard = c10::str("model-", name.size() % 3, ".safetensors");
    shards[shard][name] = tensor;
    index["weight_map"][name] = shard;
  }
  folder_.write("model.safetensors.index.json", index.dump());
  expect_refused("model-0.safetensors");
  for (const auto& [shard, tensors] : shards) folder_.write(shard, test::safetensors(tensors));
  expect_loads();
}

TEST_F(CheckpointTest, AMissingOutputMatrixIsTheEmbedding) {
  weights_.tensors.erase("proj_out.weight");
  folder_.write("model.safetensors", stored_as(at::kFloat));
  weights_.tensors["proj_out.weight"] = weights_.tensors.at("model.decoder.embed_tokens.weight");
  expect_loads();
}

TEST_F(CheckpointTest, DamageIsNamed) {
  expect_refused("neither model.safetensors");
  const std::string whole = stored_as(at::kFloat);
  for (const size_t size : {size_t{0}, size_t{5}, size_t{100}, whole.size() / 2, whole.size() - 1}) {
    folder_.write("model.safetensors", whole.substr(0, size));
    expect_refused("model.safetensors is truncated");
  }
  folder_.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  expect_refused("git lfs pull");
  folder_.write("model.safetensors", std::string(whole).replace(8, 1, "?"));
  expect_refused("damaged header");
  folder_.write("model.safetensors", stored_as(at::kChar));
  expect_refused("is I8");
  weights_.tensors["model.encoder.conv1.bias"] = allocate({3}, at::kFloat);
  folder_.write("model.safetensors", stored_as(at::kFloat));
  expect_refused("has shape [3], but config.json implies [128]");
  weights_.tensors.erase("model.encoder.conv1.bias");
  folder_.write("model.safetensors", stored_as(at::kFloat));
  expect_refused("lacks the tensor model.encoder.conv1.bias");
}

TEST_F(CheckpointTest, ConfigFaultsAreNamed) {
  const json good = config_;
  for (const auto& [patch, cause] : {std::pair{R"({"model_type": "bert"})", "'bert', not 'whisper'"},
                                     {R"({"d_model": null})", "d_model"},
                                     {R"({"decoder_attention_heads": 4})", "64 dimensions"},
                                     {R"({"eos_token_id": 41})", "no valid id for eos_token_id"}}) {
    (config_ = good).merge_patch(json::parse(patch));
    write_configs();
    expect_refused(cause);
  }
  folder_.write("config.json", "{");
  expect_refused("config.json is damaged");
}

TEST_F(CheckpointTest, AnOlderFineTuneTakesItsTokensFromTheTokenizer) {
  generation_ = {{"is_multilingual", true}, {"begin_suppress_tokens", nullptr}};
  write_configs();
  folder_.write("added_tokens.json",
                R"({"<|de|>": 36, "<|translate|>": 38, "<|transcribe|>": 39, "<|notimestamps|>": 40})");
  const SpecialTokens tokens = WhisperConfig::load(folder_.path()).tokens;
  EXPECT_THAT(tokens.prompt("de", Task::kTranslate), ElementsAre(34, 36, 38, 40));
  EXPECT_THAT(tokens.suppressed, ElementsAre(7));
  EXPECT_THAT([&] { tokens.prompt("hi", Task::kTranscribe); }, ThrowsMessage<std::runtime_error>(HasSubstr("'hi'")));
}

TEST_F(CheckpointTest, TokensMayBeOnlyInTokenizerJson) {
  generation_ = {{"is_multilingual", true}, {"eos_token_id", nullptr}, {"no_timestamps_token_id", 40}};
  write_configs();
  expect_refused("no valid id for eos_token_id");
  json tokenizer;
  int id = 33;
  for (const char* name : {"endoftext", "startoftranscript", "en", "de", "hi", "translate", "transcribe"}) {
    tokenizer["added_tokens"].push_back({{"content", c10::str("<|", name, "|>")}, {"id", id++}});
  }
  folder_.write("tokenizer.json", tokenizer.dump());
  const SpecialTokens tokens = WhisperConfig::load(folder_.path()).tokens;
  EXPECT_THAT(tokens.prompt("hi", Task::kTranscribe), ElementsAre(34, 37, 39, 40));
  EXPECT_EQ(tokens.end, 33);
}

TEST_F(CheckpointTest, AnEnglishOnlyModelTakesOnlyEnglish) {
  generation_["is_multilingual"] = false;
  write_configs();
  const SpecialTokens tokens = WhisperConfig::load(folder_.path()).tokens;
  EXPECT_THAT(tokens.prompt("en", Task::kTranscribe), ElementsAre(34, 40));
  EXPECT_THAT(tokens.prompt("", Task::kTranscribe), ElementsAre(34, 40));
  EXPECT_THROW(tokens.prompt("de", Task::kTranscribe), std::runtime_error);
  EXPECT_THROW(tokens.prompt("en", Task::kTranslate), std::runtime_error);
}

}  // namespace
}  // namespace ws
