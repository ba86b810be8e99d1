// The regression gate, through the command.
#include <gmock/gmock.h>

#include "csrc/datasets/dataset.h"
#include "tests/eval/run_eval.h"

namespace ws::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// Demo clips in files of their own, with every frequency multiplied by `warp`. To the model that is what misplaced mel
// filters would be: a fault that both sides share.
std::string warped_demo(const TempDir& folder, double warp) {
  std::vector<std::pair<std::string, std::string>> clips;
  for (const auto reader = open_dataset({.max_samples = 3})->read(); const auto clip = reader->next();) {
    const std::vector<float> samples = load_samples(*clip);
    std::vector<float> warped(static_cast<size_t>(static_cast<double>(samples.size()) / warp));
    for (size_t i = 0; i < warped.size(); ++i) warped[i] = samples[static_cast<size_t>(static_cast<double>(i) * warp)];
    clips.emplace_back(folder.write(fmt::format("{}.au", clips.size()), au_file(warped)), clip->text);
  }
  return manifest(folder, clips) + " --language en --max-length 40";
}

TEST(Gate, RepeatsBothSidesAndJudgesTheSpeedUp) {
  const EvalRun run =
      run_eval("--max-samples 1 --precision fp32 --no-loss --repeat 2 --min-speedup 1e9 --max-wer-increase 0");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("a limit was missed: speed-up"));
  EXPECT_THAT(run.out, ContainsRegex("over 2 rounds.*speed-up .* MISSED\nWER increase over the baseline .* passed"));
  EXPECT_EQ(run.predictions.size(), 1);
  const std::vector<double> ours = run.report["static"]["round_seconds"];
  const std::vector<double> baseline = run.report["baseline"]["round_seconds"];
  ASSERT_EQ(ours.size() + baseline.size(), 4);
  EXPECT_NEAR(run.report["speedup"], std::sqrt(baseline[0] / ours[0] * baseline[1] / ours[1]), 1e-9);
  EXPECT_LE(run.report["speedup_interval"][0], run.report["speedup"]);
  EXPECT_GE(run.report["speedup_interval"][1], run.report["speedup"]);
}

TEST(Gate, OnlyAStoredRunShowsAFaultThatBothSidesShare) {
  const TempDir sound;
  const TempDir moved;
  const TempDir faulty;
  const std::string stored = sound.path() / "exact.json";
  ASSERT_EQ(run_eval(warped_demo(sound, 1) + " --precision fp32 --no-baseline --json " + stored).status, 0);

  const EvalRun same = run_eval(warped_demo(moved, 1) + " --no-baseline --batch-size 2 --compare-to " + stored);
  EXPECT_EQ(same.status, 0) << same.out << same.err;
  EXPECT_THAT(same.out, HasSubstr("exact.json (fp32): "));

  const EvalRun run = run_eval(warped_demo(faulty, 1.7) +
                               " --precision fp32 --max-wer-increase 0.5 --max-loss-increase 2 --compare-to " + stored);
  EXPECT_EQ(run.status, 2);
  ASSERT_EQ(run.report["gate"].size(), 4);
  for (const auto& check : run.report["gate"]) {
    EXPECT_EQ(check["passed"], check["figure"].get<std::string>().ends_with("the baseline")) << check;
  }
  EXPECT_GT(run.report["stored_comparison"]["wer_difference_interval"][0], 0.5);
}

TEST(Gate, AnotherOrADamagedReportIsRefusedBeforeAnyWork) {
  const TempDir folder;
  const auto data = [&](int second, const char* text) {
    return manifest(folder, {{demo_file(1), "one"}, {demo_file(second), text}});
  };
  const std::string file = folder.path() / "stored.json";
  const std::string options = fmt::format("{} --language en --max-length 6 --no-baseline ", data(2, "two"));
  ASSERT_EQ(run_eval(options + "--precision fp32 --no-loss --json " + file).status, 0);
  const std::string good = read_file(file);

  const TempDir cache;
  const auto expect_refusal = [&](const std::string& arguments, const std::string& cause) {
    const EvalRun run = run_eval(fmt::format("{} --compare-to {} {}", options, file, arguments), cache.path());
    EXPECT_EQ(run.status, 1) << cause;
    EXPECT_THAT(run.err, ::testing::AllOf(HasSubstr(file), HasSubstr(cause)));
    EXPECT_TRUE(run.out.empty() && run.predictions.empty() && is_empty(cache.path())) << cause;
  };
  expect_refusal("--model openai/whisper-tiny.en", "--model openai/whisper-tiny, not openai/whisper-tiny.en");
  expect_refusal("--task translate --language auto --normalizer none --max-length 7",
                 "--task transcribe, not translate; --language en, not auto; --normalizer auto, not none; "
                 "--max-length 6, not 7");
  expect_refusal("--beam-size 2", "--beam-size 1, not 2");
  expect_refusal("--max-samples 1", "it has 2 clips, and this run has 1");
  expect_refusal("--max-loss-increase 1", "no loss");
  expect_refusal("--json " + file, "would be overwritten");
  expect_refusal(data(3, "two"), "its clip 2 is 02.opus, not 03.opus");
  expect_refusal(data(2, "too"), "another reference text");

  data(2, "two");
  const auto with = [&](const char* key, const nlohmann::json& value) {
    nlohmann::json report = nlohmann::json::parse(good);
    report[nlohmann::json::json_pointer(key)] = value;
    return report.dump();
  };
  for (const auto& [contents, cause] :
       std::vector<std::pair<std::string, std::string>>{{good.substr(0, good.size() / 2), "damaged"},
                                                        {"[]", "no format_version"},
                                                        {with("/format_version", 2), "format_version is 2"},
                                                        {with("/clips/1/word_errors", 99), "do not add up"},
                                                        {with("/clips/0/loops", "no"), "damaged"},
                                                        {with("/static/failed_samples", 1), "1 of its clips failed"}}) {
    folder.write("stored.json", contents);
    expect_refusal("", cause);
  }

  folder.write("stored.json", "\xEF\xBB\xBF" + good + "\r\n");
  const EvalRun by_folder = run_eval(fmt::format("{} --precision fp32 --language English --model '{}/' --compare-to {}",
                                                 options, model_dir("openai/whisper-tiny").string(), file));
  EXPECT_EQ(by_folder.status, 0) << by_folder.err;
}

}  // namespace
}  // namespace ws::test
