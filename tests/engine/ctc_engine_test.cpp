// wav2vec2 against transformers, with the cases of make_wav2vec2_cases.py, and the independence of a batch's clips.
#include "csrc/engine/ctc_engine.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "csrc/audio/decode.h"
#include "kernels/backend.h"
#include "tests/support/files.h"
#include "tests/support/models.h"
#include "tests/support/toy_wav2vec2.h"

namespace ws::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Batch = std::vector<std::vector<float>>;

constexpr double kTolerance = 1e-3;
constexpr int64_t kLongest = 64000;

json oracle_case(const std::string& name) {
  std::ifstream lines(source_dir() / "tests/engine/wav2vec2_cases.jsonl");
  for (std::string line; std::getline(lines, line);) {
    if (json found = json::parse(line); found["name"] == name) return found;
  }
  throw std::runtime_error("there is no case " + name);
}

double distance(const at::Tensor& a, const at::Tensor& b) { return (a - b).abs().max().item<double>(); }

void expect_oracle_logits(const Wav2Vec2& model, const json& clips, const CtcOptions& options) {
  SCOPED_TRACE(c10::str(model.ops.name(), ", ", options.clips, " clips, graphs ", options.graphs, ", fused attention ",
                        options.fused_attention));
  Batch batch;
  for (const json& clip : clips) {
    batch.push_back(clip.contains("file") ? decode_audio(source_dir() / "csrc/datasets/demo" / clip["file"])
                                          : toy_samples(clip["samples"]));
    batch.back().resize(clip["samples"]);
  }
  const std::vector<at::Tensor> logits = logits_of(model, batch, options);
  ASSERT_EQ(logits.size(), clips.size());
  for (size_t i = 0; i < clips.size(); ++i) {
    const int64_t frames = clips[i]["frames"];
    const int64_t step = clips[i]["step"];
    ASSERT_EQ(logits[i].size(0), frames);
    EXPECT_LE(distance(logits[i].slice(0, (frames - 1) % step, frames, step).flatten(),
                       at::tensor(clips[i]["logits"].get<std::vector<float>>())),
              kTolerance)
        << "clip " << i;
  }
}

TEST(CtcEngine, MatchesTransformersOnARealCheckpoint) {
  const json expected = oracle_case("base_960h");
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    const Backend backend({.kernels = kernels, .threads = 2});
    const Wav2Vec2 model = Wav2Vec2::load(model_dir(expected["model"]), *backend.ops, Precision::kFp32);
    for (const int64_t clips : {1, 3, 4}) {
      expect_oracle_logits(model, expected["clips"], {clips, kLongest, kernels == Kernels::kFused});
    }
  }
}

TEST(CtcEngine, MatchesTransformersInBothArchitecturesUnderEverySwitch) {
  for (const char* name : {"layer_norm", "group_norm"}) {
    SCOPED_TRACE(name);
    const json expected = oracle_case(name);
    const TempDir folder;
    for (const std::string file : {"config", "preprocessor_config"})
      folder.write(file + ".json", expected[file].dump());
    ToyWav2Vec2 toy{Wav2Vec2Config::load(folder.path())};
    for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
      const Backend backend({.kernels = kernels, .threads = kernels == Kernels::kFused ? 3 : 1});
      const Wav2Vec2 model = toy.model(*backend.ops, Precision::kFp32);
      for (const int64_t clips : {1, 2, 8}) {
        for (int flags = 0; flags < 4; ++flags) {
          expect_oracle_logits(model, expected["clips"], {clips, 22000, (flags & 1) != 0, (flags & 2) != 0});
        }
      }
    }
  }
}

TEST(CtcEngine, GivesTheSameBitsInAnyBatchOnAnyThreads) {
  std::mt19937 random(3);
  Batch batch = {{}, toy_samples(319)};
  while (batch.size() < 9)
    batch.push_back(toy_samples(static_cast<int64_t>(random() % (kLongest >> batch.size() % 5))));
  batch.push_back(toy_samples(kLongest));
  const Backend alone({.threads = 1});
  const Backend together({.threads = 2});
  for (const bool large : {false, true}) {
    ToyWav2Vec2 toy = ToyWav2Vec2::like(large);
    for (const Precision precision : {Precision::kFp32, Precision::kBf16, Precision::kInt8}) {
      SCOPED_TRACE(c10::str(name(precision), ", large ", large));
      const Wav2Vec2 model = toy.model(*alone.ops, precision);
      std::ranges::shuffle(batch, random);
      const auto logits = logits_of(toy.model(*together.ops, precision), batch, {.clips = 4, .max_samples = kLongest});
      for (size_t i = 0; i < batch.size(); ++i) {
        EXPECT_EQ(logits[i].size(0), model.config.frames(std::ssize(batch[i])));
        EXPECT_TRUE(logits[i].equal(logits_of(model, {batch[i]}, {.max_samples = kLongest, .graphs = false})[0])) << i;
      }
    }
  }
}

TEST(CtcEngine, KeepsANanWithinItsClip) {
  Batch batch = {toy_samples(30000), toy_samples(700), toy_samples(9000), toy_samples(2000)};
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    const Backend backend({.kernels = kernels});
    const Wav2Vec2 model = ToyWav2Vec2::like(false).model(*backend.ops, Precision::kFp32);
    batch[0][5] = 0;
    const auto clean = logits_of(model, batch, {.clips = 2, .max_samples = kLongest});
    batch[0][5] = NAN;
    const auto spoilt = logits_of(model, batch, {.clips = 2, .max_samples = kLongest});
    EXPECT_TRUE(spoilt[0].isnan().all().item<bool>());
    for (size_t i = 1; i < batch.size(); ++i) EXPECT_TRUE(spoilt[i].equal(clean[i])) << i;
  }
}

TEST(CtcEngine, TakesSilenceAndAnOffsetFarAboveTheSignal) {
  const Backend backend({});
  const Wav2Vec2 model = ToyWav2Vec2::like(false).model(*backend.ops, Precision::kFp32);
  Batch batch = {toy_samples(4000), toy_samples(4000), std::vector<float>(4000)};
  for (float& sample : batch[1]) sample += 30;
  const auto logits = logits_of(model, batch, {});
  EXPECT_LE(distance(logits[0], logits[1]), kTolerance);
  EXPECT_TRUE(logits[2].isfinite().all().item<bool>());
}

TEST(CtcEngine, CapturesEveryGraphAhead) {
  const Backend backend({});
  const Wav2Vec2 model = ToyWav2Vec2::like(true).model(*backend.ops, Precision::kInt8);
  CtcEngine engine(model, {.clips = 3, .max_samples = 20000});
  const int64_t captures = engine.graph_stats().captures;
  const std::vector<float> samples = toy_samples(20000);
  for (size_t length = 20000; length > 300; length -= length / 7) {
    engine.logits(std::vector(4, std::span(samples).first(length)));
  }
  EXPECT_EQ(engine.graph_stats().captures, captures);
  EXPECT_GT(engine.graph_stats().replays, 100);
}

TEST(CtcEngine, RefusesWhatIsOutOfRange) {
  const Backend backend({});
  const Wav2Vec2 model = ToyWav2Vec2::like(true).model(*backend.ops, Precision::kFp32);
  EXPECT_THAT([&] { logits_of(model, {toy_samples(1001)}, {.max_samples = 1000}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("1001 samples")));
  EXPECT_THAT([&] { CtcEngine(model, {.clips = 0}); }, ThrowsMessage<std::runtime_error>(HasSubstr("batch size")));
  EXPECT_THAT([&] { CtcEngine(model, {.max_samples = 1}); }, ThrowsMessage<std::runtime_error>(HasSubstr("samples")));
}

}  // namespace
}  // namespace ws::test
