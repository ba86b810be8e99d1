#include "csrc/plan/probe.h"

#include <gmock/gmock.h>

#include "csrc/plan/harm.h"
#include "csrc/plan/judge.h"
#include "csrc/plan/sinks.h"
#include "csrc/plan/watcher.h"
#include "kernels/backend.h"
#include "tests/support/toy_whisper.h"

namespace ws {
namespace {

using ::testing::IsEmpty;

class ProbeTest : public ::testing::Test {
 protected:
  ProbeTest() {
    model(Precision::kFp32);  // makes the weights
    for (auto& clip : speech_) clip.resize(std::min<size_t>(clip.size(), 9000));
  }

  Whisper model(const Plan& plan) { return weights_.model(*backend_.ops, plan); }
  Request request(size_t clip) const { return probe_request(test::toy_config(), speech_[clip], Padding::kSilence); }

  CheckedPlan probed(double limit, bool thin = true) {
    const Whisper quantized = model(Precision::kInt8);
    return probe(model(Precision::kBf16), speech_, {.quantized = &quantized, .thin = thin, .limit = limit});
  }

  // The same function, with one input of the product a thousand times the others, which leaves them no bits.
  void plant_outlier(const std::string& layer) {
    weights_.tensors["model." + layer + "final_layer_norm.weight"][7].mul_(1024);
    weights_.tensors["model." + layer + "final_layer_norm.bias"][7].mul_(1024);
    weights_.tensors["model." + layer + "fc1.weight"].select(1, 7).div_(1024);
  }

  test::ToyWeights weights_;
  Backend backend_{{}};
  Speech speech_ = test::toy_clips(6);
};

TEST_F(ProbeTest, DivergenceIsZeroForTheExactPathAndKnownForAUniformOne) {
  const Whisper exact = model(Precision::kFp32);
  const Judge judge(exact, {request(0), request(3)}, [] {});
  EXPECT_EQ(judge.divergence(exact), 0);
  const double quantized = judge.divergence(model(Precision::kInt8));
  EXPECT_GT(quantized, judge.divergence(model(Precision::kBf16)));
  EXPECT_THAT(judge.divergence(model(Precision::kInt8), 1e-9),
              ::testing::AllOf(::testing::Gt(1e-9), ::testing::Lt(quantized)));

  // One model predicts p everywhere and the other every token alike, so KL = log(tokens) - entropy(p).
  weights_.tensors["model.decoder.layer_norm.weight"].zero_();
  weights_.tensors["model.decoder.layer_norm.bias"].mul_(10);
  const Whisper constant = model(Precision::kFp32);
  const at::Tensor p =
      weights_.tensors["proj_out.weight"].mv(weights_.tensors["model.decoder.layer_norm.bias"]).softmax(0);
  weights_.tensors["proj_out.weight"].zero_();
  EXPECT_NEAR(Judge(constant, {request(0)}, [] {}).divergence(model(Precision::kFp32)),
              std::log(p.numel()) + p.dot(p.log()).item<double>(), 1e-4);
}

TEST_F(ProbeTest, FindsAPlantedSink) {
  weights_.tensors["model.encoder.embed_positions.weight"][101][5].fill_(1000);
  weights_.tensors["model.encoder.layers.1.self_attn.q_proj.bias"].fill_(2);
  weights_.tensors["model.encoder.layers.1.self_attn.k_proj.weight"].zero_().select(1, 5).fill_(0.1);
  const std::vector<int32_t> ranked = rank_padding(model(Precision::kFp32), request(1));
  EXPECT_EQ(ranked.front(), 101);
}

TEST_F(ProbeTest, TheLimitDecidesHowManyShortcutsAreTaken) {
  const CheckedPlan loose = probed(100);
  EXPECT_EQ(loose.plan.precision, Precision::kInt8);
  EXPECT_THAT(loose.plan.unquantized, IsEmpty());
  EXPECT_EQ(loose.plan.thinning.size(), 2);
  EXPECT_THAT(probed(100, false).plan.thinning, IsEmpty());
  EXPECT_EQ(probed(0).plan, Plan(Precision::kBf16));

  const double limit = loose.divergence.at(Padding::kSilence) * 0.8;
  const CheckedPlan tight = probed(limit);
  EXPECT_NE(tight.plan, loose.plan);
  EXPECT_EQ(probed(limit).plan, tight.plan);
  const Whisper exact = model(Precision::kBf16);
  const double again = Judge(exact, {request(0), request(2), request(4)}, [] {}).divergence(model(tight.plan));
  EXPECT_LE(again, limit);
  EXPECT_DOUBLE_EQ(again, tight.divergence.at(Padding::kSilence));
}

TEST_F(ProbeTest, SpeechWithoutPaddingDoesNotExcuseThinning) {
  speech_ = {test::toy_clips(3)[2]};
  EXPECT_THAT(probe(model(Precision::kFp32), speech_, {.limit = 1e-7}).plan.thinning, IsEmpty());
}

TEST_F(ProbeTest, SparesAHarmedLayerAndQuantisesTheRest) {
  const CheckedPlan healthy = probed(100, false);
  const double limit = 2 * std::max(healthy.divergence.begin()->second, healthy.divergence.rbegin()->second);
  plant_outlier("encoder.layers.1.");
  EXPECT_EQ(rank_harm(model(Precision::kBf16), model(Precision::kInt8), request(0))[0].product, "encoder.layers.1.fc1");
  const Plan plan = probed(limit, false).plan;
  EXPECT_EQ(plan.precision, Precision::kInt8);
  EXPECT_THAT(plan.unquantized, ::testing::ElementsAre("encoder.layers.1.fc1"));
}

TEST_F(ProbeTest, EveryProductCanBeSparedByItsName) {
  Whisper quantized = model(Precision::kInt8);
  for (const auto& [product, weight] : quantized.products()) {
    Plan plan(Precision::kInt8);
    plan.unquantized = {product};
    Whisper spared = model(plan);
    for (const auto& [other, packed] : spared.products()) {
      EXPECT_EQ(packed->precision, other == product ? Precision::kBf16 : Precision::kInt8) << product << ", " << other;
    }
  }
}

}  // namespace
}  // namespace ws
