// The files come from make_torch_files.py.
#include <gmock/gmock.h>

#include <random>

#include "models/checkpoint.h"
#include "models/pickle.h"
#include "tests/support/files.h"

namespace ws {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string fixture(const std::string& name) {
  return test::read_file(test::source_dir() / "tests/models/torch_files" / name);
}

std::vector<float> values(const at::Tensor& tensor) {
  const at::Tensor floats = tensor.to(at::kFloat);
  return {floats.data_ptr<float>(), floats.data_ptr<float>() + floats.numel()};
}

class TorchFileTest : public testing::Test {
 protected:
  Checkpoint open(const std::string& bytes) {
    folder.write("pytorch_model.bin", bytes);
    return Checkpoint(folder.path());
  }

  test::TempDir folder;
};

TEST_F(TorchFileTest, ReadsEveryLayoutAndRunsNothing) {
  for (const char* file : {"layouts.bin", "protocol4.bin"}) {
    ASSERT_THAT(fixture(file), HasSubstr("touch pickle-ran"));
    const Checkpoint checkpoint = open(fixture(file));
    for (const char* name : {"fp32", "tied", "fp16", "bf16", "transposed", "offset", "parameter"}) {
      EXPECT_THAT(values(checkpoint.read(name, {2, 3})), ElementsAre(0, 1, 2, 3, 4, 5)) << file << " " << name;
    }
    EXPECT_THAT(([&] { checkpoint.read("integers", {2, 3}); }),
                ThrowsMessage<std::runtime_error>(HasSubstr("is torch.LongStorage")));
    EXPECT_FALSE(checkpoint.contains("command"));
    EXPECT_FALSE(std::filesystem::exists("pickle-ran"));
  }
}

TEST_F(TorchFileTest, ReadsShardsAndListsThem) {
  folder.write("pytorch_model.bin.index.json", R"({"weight_map": {"fp16": "1.bin", "second": "2.bin"}})");
  const std::vector files = {folder.write("1.bin", fixture("layouts.bin")),
                             folder.write("2.bin", fixture("shard.bin"))};
  const Checkpoint checkpoint(folder.path());
  EXPECT_THAT(values(checkpoint.read("fp16", {2, 3})), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(values(checkpoint.read("second", {2})), ElementsAre(1, 1));
  EXPECT_EQ(checkpoint.files(), files);
}

TEST_F(TorchFileTest, GivesOpenAiTensorsTheNamesOfTransformers) {
  const Checkpoint checkpoint = open(fixture("openai.pt"));
  // In the order in which openai-whisper declares a decoder block's parts.
  float previous = 0;
  for (const char* name :
       {"self_attn.q_proj.bias", "self_attn.v_proj.bias", "self_attn.out_proj.bias", "self_attn_layer_norm.bias",
        "encoder_attn.q_proj.bias", "encoder_attn.v_proj.bias", "encoder_attn.out_proj.bias",
        "encoder_attn_layer_norm.bias", "fc2.bias", "final_layer_norm.bias"}) {
    const std::vector<float> place = values(checkpoint.read(std::string("model.decoder.layers.0.") + name, {64}));
    EXPECT_THAT(place, testing::Each(testing::Gt(previous))) << name;
    previous = place[0];
  }
}

TEST_F(TorchFileTest, FaultsAreNamed) {
  const std::string whole = fixture("layouts.bin");
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "cut off"},
           {whole.substr(0, whole.size() / 2), "truncated or damaged"},
           {fixture("legacy.bin"), "before PyTorch 1.6"},
           {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
           {"lmgg, as whisper.cpp's files start", "not a file that torch.save wrote"}}) {
    EXPECT_THAT([&] { open(bytes); },
                ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("pytorch_model.bin"), HasSubstr(cause))));
  }
}

TEST_F(TorchFileTest, ADamagedPickleGivesATensorOrAnError) {
  const std::string whole = fixture("layouts.bin");
  const size_t start = whole.find("\x80\x02");
  const size_t end = whole.find("pickle-ran");
  std::mt19937 random(6);
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string bytes = whole;
    bytes[start + random() % (end - start)] = static_cast<char>(random());
    try {
      EXPECT_EQ(values(open(bytes).read("offset", {2, 3})).size(), 6);
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr(folder.path().string()));
      ++refused;
    }
  }
  EXPECT_GT(refused, 50);
}

TEST(Pickle, DeepNestingNeedsNoStack) {
  const Pickle pickle("N" + std::string(200'000, '\x85') + ".");
  EXPECT_EQ(pickle.root().items.size(), 1);
}

}  // namespace
}  // namespace ws
