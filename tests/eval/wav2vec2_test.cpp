#include <gmock/gmock.h>

#include "tests/ctc/oracle.h"
#include "tests/eval/run_eval.h"

namespace ws::test {
namespace {

using testing::HasSubstr;

EvalRun run_wav2vec2(const std::string& arguments) {
  return run_eval(fmt::format("--model {} {}", kWav2Vec2, arguments));
}

TEST(Wav2Vec2Eval, GivesTheTextAndLossOfTransformers) {
  const EvalRun run = run_wav2vec2("--max-samples 3 --precision fp32 --no-baseline");
  ASSERT_EQ(run.status, 0) << run.err;
  double loss = 0;
  double labels = 0;
  for (size_t clip = 0; const nlohmann::json& expected : ctc_oracle("oracle_clips.jsonl")) {
    EXPECT_EQ(run.predictions.at(clip++)["pred_text"], " " + expected["text"].get<std::string>());
    loss += expected["loss"].get<double>();
    labels += expected["labels"].get<double>();
  }
  EXPECT_NEAR(run.report["static"]["loss"], loss / labels, 0.02 * loss / labels);  // the oracle had 16-bit samples
  EXPECT_LT(run.report["static"]["wer"], 20);
  EXPECT_EQ(run.report["static"]["graph_captures_after_setup"], 0);
}

TEST(Wav2Vec2Eval, AblatesAttentionOnItsOwn) {
  const EvalRun run = run_wav2vec2("--max-samples 1 --precision fp32 --no-loss --ablate");
  ASSERT_EQ(run.status, 0) << run.err;
  std::vector<std::string> changes;
  for (const auto& row : run.report["ablation"]) {
    changes.push_back(row["change"]);
    EXPECT_EQ(row["wer"], run.report["static"]["wer"]);
  }
  EXPECT_THAT(changes,
              testing::ElementsAre("baseline", "graph on", "kernels fused but for attention", "attention fused"));
}

TEST(Wav2Vec2Eval, RefusesTheOtherFamilysOptionsByName) {
  for (const std::string option : {"--beam-size 2", "--max-length 9", "--task translate", "--cache dynamic"}) {
    const EvalRun run = run_wav2vec2(option);
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("error: " + option.substr(0, option.find(' '))));
  }
  EXPECT_THAT(run_eval("--attention unfused").err, HasSubstr("--attention is only for wav2vec2"));
}

}  // namespace
}  // namespace ws::test
