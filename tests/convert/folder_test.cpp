#include <gmock/gmock.h>

#include "csrc/convert/convert.h"
#include "csrc/hub/resolve.h"
#include "csrc/output/atomic_folder.h"
#include "csrc/plan/tensor_file.h"
#include "kernels/cpu/cpu_ops.h"
#include "models/checkpoint.h"
#include "models/converted.h"
#include "tests/support/files.h"
#include "tests/support/safetensors.h"
#include "tests/support/toy_wav2vec2.h"
#include "tests/support/toy_whisper.h"

namespace ws {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using ::testing::HasSubstr;

auto fails_with(const std::string& cause) { return ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause)); }

constexpr char kConfig[] = R"({"model_type": "whisper", "num_mel_bins": 80, "d_model": 128, "encoder_layers": 1,
"encoder_ffn_dim": 256, "decoder_layers": 1, "decoder_ffn_dim": 128, "encoder_attention_heads": 2,
"decoder_attention_heads": 2, "max_source_positions": 130, "max_target_positions": 20, "vocab_size": 41,
"decoder_start_token_id": 34, "eos_token_id": 33, "no_timestamps_token_id": 40, "begin_suppress_tokens": [33]})";

// The same bits with any compiler, library and order of reading.
at::Tensor fixed_tensor(const std::string& name, at::IntArrayRef shape) {
  std::mt19937_64 random(checksum(name));
  at::Tensor tensor = allocate(shape, at::kFloat);
  const float middle = name.ends_with("norm.weight") ? 1 : 0;
  std::generate_n(tensor.data_ptr<float>(), tensor.numel(),
                  [&] { return middle + (static_cast<float>(random() % 65536) - 32768) / 262144; });
  return tensor;
}

class FolderTest : public ::testing::Test {
 protected:
  FolderTest() {
    original_.write("config.json", kConfig);
    const auto source = [&](const std::string& name, at::IntArrayRef shape, bool optional, Precision /*held*/) {
      return optional ? at::Tensor() : tensors_[name] = fixed_tensor(name, shape);
    };
    static_cast<void>(Whisper(WhisperConfig::load(original_.path()), source, *backend_.ops, Precision::kFp32));
    checked_.plan.unquantized = {"decoder.layers.0.encoder_attn.kv_proj", "encoder.layers.0.fc2"};
    checked_.plan.thinning[Padding::kSilence] = {2, {100, 129}, 8};
    convert();
  }

  void convert() {
    original_.write("model.safetensors", test::safetensors(tensors_));
    for (const fs::path& file : fs::directory_iterator(folder_.path())) remove(file);
    converted::write_folder(folder_.path(), original_.path(), checked_);
  }

  std::pair<std::vector<int32_t>, double> decode(const fs::path& folder, Ops& ops) const {
    const Whisper model = Whisper::load(folder, ops, checked_.plan);
    Engine engine(model, {.slots = 1, .max_length = 12});
    const auto clips = test::toy_clips(1);
    const Result result = test::run_all(engine, {{.window = {.samples = clips[0]}, .prompt = {34, 40}}})[0];
    EXPECT_LT(result.log_prob, 0);
    return {result.tokens, result.log_prob};
  }

  void expect_same_as_original(Ops& ops) const {
    EXPECT_EQ(decode(folder_.path(), ops), decode(original_.path(), ops)) << ops.name();
  }

  CheckedPlan choose(const PlanOptions& options) const {
    return choose_plan(folder_.path(), DeviceKind::kCpu, 1, options);
  }
  std::string file(const std::string& name) const { return test::read_file(folder_.path() / name); }
  void open() const { resolve_model(folder_.path()); }

  Backend backend_{{}};
  test::TempDir original_;
  test::TempDir folder_;
  std::map<std::string, at::Tensor> tensors_;
  CheckedPlan checked_{.plan = Precision::kInt8, .checkpoint = "0123456789abcdef"};
};

// People keep these folders. If this fails, restore the bytes, or raise the format and keep a reader for this one.
TEST_F(FolderTest, Format1IsTheseBytes) {
  EXPECT_EQ(json::parse(file("whisper_static_manifest.json")), json::parse(R"({"format": 1, "files": {
    "config.json": {"bytes": 397, "xxh3": "84a0dfc9aea5eff2"},
    "plan.json": {"bytes": 224, "xxh3": "286028e88dfa121f"},
    "whisper_static.safetensors": {"bytes": 631748, "xxh3": "4aae4a76d3dca2c2"}}})"));
  open();
  EXPECT_EQ(choose({}).plan, checked_.plan);

  const StoredTensors stored = open_safetensors(folder_.path() / "whisper_static.safetensors");
  for (const auto& [name, dtype] :
       std::map<std::string, std::string>{{"decoder.embed_tokens.weight", "I8"},
                                          {"decoder.embed_tokens.weight_scale", "F32"},
                                          {"decoder.layers.0.encoder_attn.q_proj.weight", "I8"},
                                          {"decoder.layers.0.encoder_attn.k_proj.weight", "BF16"},
                                          {"encoder.conv1.weight", "BF16"},
                                          {"encoder.layers.0.fc1.bias", "F32"}}) {
    EXPECT_EQ(stored.at("model." + name).dtype, dtype) << name;
  }
}

TEST_F(FolderTest, DecodesToTheBitAsTheOriginalOnEveryInstructionSet) {
  CpuStream stream(1);
  for (const cpu::Isa& isa : cpu::supported_isas()) {
    CpuOps ops(stream, isa);
    expect_same_as_original(ops);
  }
  // These round the original in an order of their own, as a GPU does.
  const Backend reference({.kernels = Kernels::kReference});
  EXPECT_NEAR(decode(folder_.path(), *reference.ops).second / decode(original_.path(), *reference.ops).second, 1, 0.02);
}

TEST_F(FolderTest, AProjectionIsStoredOnlyIfItIsNotTheTable) {
  for (const bool spared : {false, true}) {
    if (spared) checked_.plan.unquantized.insert(kVocabulary);
    for (const bool own : {false, true}) {
      tensors_["proj_out.weight"] = tensors_["model.decoder.embed_tokens.weight"].mul(own ? 2 : 1);
      convert();
      EXPECT_EQ(Checkpoint(folder_.path()).contains("proj_out.weight"), own);
      expect_same_as_original(*backend_.ops);
    }
  }
}

TEST_F(FolderTest, AFloatModelGetsRestoredWeights) {
  const Checkpoint checkpoint(folder_.path());
  for (const auto& [name, tensor] : tensors_) {
    const at::Tensor restored = checkpoint.source()(name, tensor.sizes(), false, Precision::kFp32);
    EXPECT_LE(restored.sub(tensor).norm().item<double>(), 0.01 * tensor.norm().item<double>()) << name;
  }
}

TEST_F(FolderTest, RemembersThatItsOriginalCannotTranslate) {
  const test::TempDir turbo;
  converted::write_folder(turbo.path(), original_.path(), checked_, false);
  EXPECT_TRUE(is_openai_turbo(resolve_model(turbo.path())));
  EXPECT_FALSE(is_openai_turbo(folder_.path()));
}

TEST_F(FolderTest, AnyDamageIsRefusedByTheFilesName) {
  std::mt19937 random(1);
  for (const std::string name : {"config.json", converted::kPlan, converted::kWeights}) {
    const std::string whole = file(name);
    for (int round = 0; round < 10; ++round) {
      std::string bytes = whole;
      char& byte = bytes[random() % bytes.size()];
      byte = static_cast<char>(byte ^ (1 << random() % 8));
      folder_.write(name, bytes);
      EXPECT_THAT([&] { open(); }, fails_with(name + " is damaged"));
      folder_.write(name, whole.substr(0, round == 0 ? 0 : random() % whole.size()));
      EXPECT_THAT([&] { open(); },
                  fails_with(name + (name == converted::kWeights ? " is truncated" : " was edited, cut")));
    }
    remove(folder_.path() / name);
    EXPECT_THAT([&] { open(); }, fails_with(name + " is missing"));
    folder_.write(name, whole);
  }
  folder_.write("README.md", "A file of the user's own");
  open();
}

TEST_F(FolderTest, AManifestIsReadAsPeopleSaveItAndRefusedByCause) {
  const std::string whole = file(converted::kManifest);
  const auto with = [&](const json& patch) {
    json manifest = json::parse(whole);
    manifest.merge_patch(patch);
    return manifest.dump();
  };
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {with({{"format", 2}, {"files", nullptr}}), "format 2 by a newer whisper-static"},
           {with({{"format", 0}}), "no format 0"},
           {with({{"files", {{converted::kPlan, nullptr}}}}), "does not list plan.json"},
           {with({{"files", {{"../other", 1}}}}), "it lists ../other"},
           {whole.substr(0, whole.size() / 2), "manifest.json is damaged"},
           {"", "manifest.json is damaged"}}) {
    folder_.write(converted::kManifest, text);
    EXPECT_THAT([&] { open(); }, fails_with(cause));
  }
  folder_.write(converted::kManifest, "\xEF\xBB\xBF" + whole + "\r\n");
  open();
  remove(folder_.path() / converted::kManifest);
  EXPECT_THAT([&] { open(); }, fails_with("manifest.json is missing"));
}

TEST_F(FolderTest, OptionsMayChangeThePaddingButNoPrecision) {
  Plan padded = checked_.plan;
  padded.thinning.clear();
  EXPECT_EQ(choose({.thin_padding = false}).plan, padded);
  EXPECT_EQ(choose({.precision = Precision::kInt8}).plan, padded);
  EXPECT_EQ(choose({.precision = Precision::kInt8, .thin_padding = true}).plan, checked_.plan);
  EXPECT_THAT([&] { choose({.precision = Precision::kFp32}); }, fails_with("--precision fp32 needs the original"));
  EXPECT_THAT([&] { choose({.calibration = {{0}}}); }, fails_with("--calibrate needs the original"));

  const auto pinned = [&](const CheckedPlan& checked) {
    return choose({.file = original_.write("other.json", plan_to_json(checked).dump())}).plan;
  };
  padded.unquantized.insert(kCrossCache);
  EXPECT_EQ(pinned({.plan = padded, .checkpoint = checked_.checkpoint}), padded);
  EXPECT_THAT([&] { pinned({.plan = padded, .checkpoint = "ff"}); }, fails_with("another checkpoint"));
  EXPECT_THAT([&] { pinned({.plan = Precision::kInt8}); }, fails_with("other layers unquantized needs the original"));
  EXPECT_THAT([&] { pinned({.plan = Precision::kBf16}); }, fails_with("--plan for bf16 needs the original"));
}

TEST(Wav2Vec2FolderTest, GivesTheOriginalsLogitsToTheBit) {
  const test::TempDir original;
  const test::TempDir folder;
  const Backend backend({});
  CheckedPlan checked{.plan = Precision::kInt8};
  checked.plan.unquantized = {"encoder.layers.1.attention.qkv_proj"};
  auto toy = test::ToyWav2Vec2::like(false);
  const auto logits = [](const Wav2Vec2& model) { return test::logits_of(model, {test::toy_samples(3000)}, {})[0]; };
  toy.model(*backend.ops, Precision::kFp32);
  original.write("config.json", test::kToyWav2Vec2Config);
  original.write("model.safetensors", test::safetensors(toy.tensors));
  const at::Tensor expected = logits(load_wav2vec2(original.path(), *backend.ops, checked.plan));

  converted::write_folder(folder.path(), original.path(), checked);
  const Plan stored = choose_plan(resolve_model(folder.path()), DeviceKind::kCpu, 1, {}).plan;
  EXPECT_TRUE(logits(load_wav2vec2(folder.path(), *backend.ops, stored)).equal(expected));
}

TEST(AtomicFolderTest, AppearsWholeAndReplacesNothing) {
  const test::TempDir root;
  const auto entries = [&] { return std::distance(fs::directory_iterator(root.path()), {}); };
  const fs::path path = root.path() / "new";
  {
    output::AtomicFolder late(path);
    root.write(late.draft() / "file", "late");
    EXPECT_FALSE(exists(path));
    create_directory(path);
    output::AtomicFolder early(path / "");
    root.write(early.draft() / "file", "early");
    early.publish();
    EXPECT_THAT([&] { late.publish(); }, fails_with("cannot create"));
  }
  for (const fs::path& taken : {path, path / "file"}) {
    EXPECT_THAT([&] { output::AtomicFolder again(taken); }, fails_with("already exists"));
  }
  EXPECT_EQ(test::read_file(path / "file"), "early");
  EXPECT_EQ(entries(), 1);
}

}  // namespace
}  // namespace ws
