#include "csrc/plan/ctc_probe.h"

#include <ATen/TensorOperators.h>
#include <gmock/gmock.h>

#include "csrc/plan/balance.h"
#include "csrc/plan/load.h"
#include "tests/ctc/oracle.h"
#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/models.h"
#include "tests/support/safetensors.h"
#include "tests/support/toy_wav2vec2.h"

namespace ws::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class CtcProbeTest : public ::testing::Test {
 protected:
  CtcProbeTest() {
    environment_.set("XDG_CACHE_HOME", cache_.path());
    toy_.model(*backend_.ops, Precision::kFp32);
    folder_.write("config.json", kToyWav2Vec2Config);
    folder_.write("model.safetensors", safetensors(toy_.tensors));
  }

  Wav2Vec2 model(const Plan& plan) { return toy_.model(*backend_.ops, plan); }
  CheckedPlan run(double limit) {
    const auto progress = [](int64_t done, int64_t expected) { EXPECT_LE(done, expected); };
    return probe(model(Precision::kBf16), model(Precision::kInt8), speech_, progress, limit);
  }
  CheckedPlan choose(const PlanOptions& options) { return choose_plan(folder_.path(), DeviceKind::kCpu, 1, options); }

  Backend backend_{{}};
  ToyWav2Vec2 toy_ = ToyWav2Vec2::like(false);
  Speech speech_ = {toy_samples(9000), {}, toy_samples(14000)};
  TempDir folder_;
  TempDir cache_;
  ScopedEnvironment environment_;
};

TEST_F(CtcProbeTest, QuantisesAllOrNothingAtTheExtremes) {
  EXPECT_EQ(run(1).plan, Plan(Precision::kInt8));
  EXPECT_EQ(run(0).plan, Plan(Precision::kBf16));
}

TEST_F(CtcProbeTest, SparesTheProductThatQuantisationHarms) {
  const double limit = 4 * run(1).divergence.at(Padding::kSilence);
  // A huge weight on an input that is always 0 changes nothing but the size of int8's steps.
  const std::string mlp = "encoder.layers.1.feed_forward.";
  toy_.tensors.at("wav2vec2." + mlp + "intermediate_dense.bias")[0].fill_(-50);
  toy_.tensors.at("wav2vec2." + mlp + "output_dense.weight").select(1, 0).fill_(300);

  const CheckedPlan checked = run(limit);
  EXPECT_EQ(checked.plan.precision, Precision::kInt8);
  EXPECT_TRUE(checked.plan.unquantized.contains(mlp + "output_dense"));
  EXPECT_LE(checked.plan.unquantized.size(), 3);
  const CtcJudge judge(model(Precision::kBf16), {speech_.begin(), speech_.end()});
  EXPECT_EQ(judge.divergence(model(checked.plan)), checked.divergence.at(Padding::kSilence));
  EXPECT_LE(checked.divergence.at(Padding::kSilence), limit);
  EXPECT_FALSE(run(kFrameDivergenceLimit).plan.quantizes(mlp + "output_dense"));
}

TEST_F(CtcProbeTest, BalancingMendsInputsThatAreLargeOrConstant) {
  for (const bool large : {false, true}) {
    toy_ = ToyWav2Vec2::like(large);
    model(Precision::kFp32);
    // Neither changes much in exact arithmetic.
    const auto tensor = [&](const std::string& name) { return toy_.tensors.at("wav2vec2." + name); };
    tensor("feature_projection.layer_norm.bias")[3].fill_(200);
    tensor("feature_projection.projection.weight").select(1, 3).div_(200);
    tensor("encoder.layers.0.feed_forward.intermediate_dense.weight")[5].mul_(300);
    tensor("encoder.layers.0.feed_forward.output_dense.weight").select(1, 5).div_(300);

    const CtcJudge judge(model(Precision::kFp32), {speech_.begin(), speech_.end()});
    const TensorSource source = balanced(std::ref(toy_), model(Precision::kBf16), Precision::kInt8, speech_);
    const auto divergence = [&](Precision used) {
      return judge.divergence({toy_.config, source, *backend_.ops, used});
    };
    EXPECT_LT(divergence(Precision::kFp32), 1e-6) << "the rewriting itself is exact";
    EXPECT_LT(divergence(Precision::kInt8), judge.divergence(model(Precision::kInt8)) / 10) << large;
  }
}

TEST_F(CtcProbeTest, BalancingKeepsInputsOfOneSignFromAddingUp) {
  const TensorSource source = balanced(std::ref(toy_), model(Precision::kBf16), Precision::kInt8, speech_);
  // For inputs of 1, the rotation's first output against a usual one. With gains of one sign it is 11.
  const at::Tensor gains =
      source("wav2vec2.encoder.layers.0.feed_forward.output_dense.input_gain", {256}, false, Precision::kFp32);
  const at::Tensor blocks = gains.view({-1, kRotation});
  EXPECT_LT((blocks.sum(1).abs() / blocks.square().sum(1).sqrt()).max().item<double>(), 4);
}

TEST_F(CtcProbeTest, KeepsThePlanAndThePackedWeights) {
  const PlanOptions options{.calibration = Speech(12, toy_samples(2000))};
  const CheckedPlan checked = choose(options);
  ASSERT_EQ(checked.plan.precision, Precision::kInt8);
  EXPECT_THAT(describe(checked, {}), ::testing::StartsWith("int8, KL 0.00"));
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(choose(options).plan, checked.plan);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");

  const auto loaded = [&] {
    return logits_of(load_wav2vec2(folder_.path(), *backend_.ops, checked.plan), speech_, {})[0];
  };
  const at::Tensor first = loaded();
  EXPECT_TRUE(loaded().equal(first));
}

TEST_F(CtcProbeTest, TakesAPlanFileOnlyIfItSuitsTheModel) {
  CheckedPlan pinned{.plan = Precision::kInt8};
  const auto read = [&] { return choose({.file = cache_.write("plan.json", plan_to_json(pinned).dump())}); };
  pinned.plan.unquantized = {"feature_extractor.conv_layers.1.conv"};
  EXPECT_EQ(read().plan, pinned.plan);
  pinned.plan.thinning[Padding::kSilence] = {.spread = 1};
  EXPECT_THAT(read, ThrowsMessage<std::runtime_error>(HasSubstr("no padding to thin")));
  pinned.plan.unquantized = {"encoder.layers.0.fc1"};
  EXPECT_THAT(read, ThrowsMessage<std::runtime_error>(HasSubstr("no layer 'encoder.layers.0.fc1'")));
  EXPECT_THAT([&] { choose({.thin_padding = true}); }, ThrowsMessage<std::runtime_error>(HasSubstr("no padding")));
}

// Weights of 5 bits raise its WER on real speech, and int8 does not (docs/plans.md).
TEST(FrameDivergenceLimit, PassesBase960hInInt8ButNotWithCoarserWeights) {
  const std::filesystem::path folder = model_dir(kWav2Vec2);
  const Backend backend({});
  const Checkpoint checkpoint(folder);
  const Wav2Vec2 exact = Wav2Vec2::load(folder, *backend.ops, Precision::kBf16);
  const Speech speech = built_in_speech();
  const CtcJudge judge(exact, {speech.begin(), speech.end()});
  const auto divergence = [&](const TensorSource& source) {
    return judge.divergence({exact.config, source, *backend.ops, Precision::kInt8});
  };

  const TensorSource source = balanced(checkpoint.source(), exact, Precision::kInt8, speech);
  EXPECT_LE(divergence(source), kFrameDivergenceLimit);
  const auto coarse = [&](const std::string& name, at::IntArrayRef shape, bool optional, Precision held) {
    at::Tensor tensor = source(name, shape, optional, held);
    const bool later_convolution = name.find("conv_layers") != std::string::npos && shape.size() == 3 && shape[1] > 1;
    if (held != Precision::kInt8 && !later_convolution) return tensor;
    const at::Tensor steps = tensor.flatten(1).abs().amax(1, true) / 15;
    return ((tensor.flatten(1) / steps).round() * steps).view(shape);
  };
  EXPECT_GT(divergence(coarse), kFrameDivergenceLimit);
}

}  // namespace
}  // namespace ws::test
