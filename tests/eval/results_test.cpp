// What is made of measured figures, on made-up ones.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "csrc/eval/comparison.h"
#include "csrc/eval/edits.h"
#include "csrc/eval/gate.h"
#include "csrc/eval/worst_clips.h"
#include "csrc/html/chart.h"
#include "csrc/measure/statistics.h"

namespace ws {
namespace {

using Json = nlohmann::ordered_json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Clips of 10 words and 50 characters. A negative number of errors is that of a clip that loops.
std::vector<ClipScore> clips_with(const std::vector<int>& errors) {
  std::vector<ClipScore> clips;
  clips.reserve(errors.size());
  for (const int count : errors) {
    clips.push_back({.transcript_crc32 = static_cast<uint32_t>(count),
                     .word_errors = std::abs(count),
                     .reference_words = 10,
                     .character_errors = std::abs(count),
                     .reference_characters = 50,
                     .loops = count < 0});
  }
  return clips;
}

std::vector<bool> verdicts(const Limits& limits, const std::vector<int>& ours, const std::vector<int>& other,
                           const char* against = "comparison", const char* metric = "wer") {
  const Json report = {{"settings", {{"lead_metric", metric}}},
                       {against, compare({clips_with(ours), 1.03}, {clips_with(other), 1.0})}};
  std::vector<bool> passed;
  for (const Json& check : check_limits(limits, report)) passed.push_back(check["passed"]);
  return passed;
}

TEST(Statistics, TheIntervalHoldsTheTrueRatioNineteenTimesInTwenty) {
  constexpr int kTrials = 10'000;
  std::mt19937 random(3);
  std::lognormal_distribution<double> ratio(std::log(4.0), 0.2);
  for (const int rounds : {2, 3, 5, 10, 11, 40}) {
    int held = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<double> ratios(rounds);
      std::ranges::generate(ratios, [&] { return ratio(random); });
      const auto [low, high] = geometric_mean_interval(ratios);
      held += low <= 4 && 4 <= high ? 1 : 0;
    }
    EXPECT_NEAR(held, 0.95 * kTrials, 0.007 * kTrials) << rounds;
  }
}

TEST(Loops, AreThreeCopiesOfARunAndManyTokens) {
  const auto repeats = [](int period, int length) {
    std::vector<int32_t> tokens = {1000, 1001};
    for (int i = 0; i < length; ++i) tokens.push_back(i % period);
    tokens.push_back(1002);
    return repeats_itself(tokens);
  };
  EXPECT_FALSE(repeats_itself({}));
  EXPECT_FALSE(repeats(1, 32));
  EXPECT_TRUE(repeats(1, 33));
  EXPECT_FALSE(repeats(5, 20)) << "people repeat themselves";
  EXPECT_FALSE(repeats(60, 179));
  EXPECT_TRUE(repeats(60, 180));
}

TEST(Comparison, LeavesOutClipsOnWhichEitherRunLoops) {
  const Json comparison = compare({clips_with({1, -90, 2, 0, -5})}, {clips_with({1, 1, -40, 1, 0})});
  EXPECT_DOUBLE_EQ(comparison["wer_difference"], 110);
  EXPECT_EQ(comparison["differing_transcripts"], 4);
  EXPECT_EQ(comparison["looping_samples"], 2);
  EXPECT_EQ(comparison["other_looping_samples"], 1);
  EXPECT_TRUE(comparison["loss_increase_percent"].is_null());
  const Json& rest = comparison["without_loops"];
  EXPECT_EQ(rest["samples"], 2);
  EXPECT_DOUBLE_EQ(rest["wer"], 5);
  EXPECT_DOUBLE_EQ(rest["other_wer"], 10);
  EXPECT_EQ(rest["wer_difference_interval"], Json({-10.0, 0.0}));
}

TEST(Gate, CatchesASlowdownAndASpeedThatWasNotMeasured) {
  const auto passes = [](const Json& speedup) {
    return check_limits({.min_speedup = 4}, {{"speedup", speedup}})[0]["passed"];
  };
  EXPECT_EQ(passes(4.0), true);
  EXPECT_EQ(passes(3.99), false);
  EXPECT_EQ(passes(nullptr), false);
}

TEST(Gate, JudgesTheLeadingErrorRateAndTheLoss) {
  EXPECT_THAT(verdicts({}, {9, 9, 9}, {0, 0, 0}), ElementsAre());
  EXPECT_THAT(verdicts({.max_wer_increase = 10}, {2, 1, 1}, {1, 0, 0}), ElementsAre(true));
  EXPECT_THAT(verdicts({.max_wer_increase = 9.9}, {2, 1, 1}, {1, 0, 0}), ElementsAre(false));
  EXPECT_THAT(verdicts({.max_wer_increase = 2}, {2, 1, 1}, {1, 0, 0}, "comparison", "cer"), ElementsAre(true));
  EXPECT_THAT(verdicts({.max_loss_increase = 3}, {0}, {0}), ElementsAre(true));
  EXPECT_THAT(verdicts({.max_loss_increase = 2.9}, {0}, {0}), ElementsAre(false));
}

TEST(Gate, WithoutALimitAStoredRunCatchesOnlyASureIncrease) {
  EXPECT_THAT(verdicts({}, {5, 1, 1, 1}, {1, 1, 1, 1}, "stored_comparison"), ElementsAre(true));
  EXPECT_THAT(verdicts({}, {2, 2, 2, 2}, {1, 1, 1, 1}, "stored_comparison"), ElementsAre(false));
}

TEST(Gate, LoopsAreLeftOutOnlyAsFarAsTheyAreAllowed) {
  const Limits limits{.max_wer_increase = 0, .max_extra_loops = 1};
  EXPECT_THAT(verdicts({.max_wer_increase = 0}, {1, -90, 1}, {1, 1, 1}), ElementsAre(false));
  EXPECT_THAT(verdicts(limits, {1, -90, 1}, {1, 1, 1}), ElementsAre(true, true));
  EXPECT_THAT(verdicts(limits, {1, -90, -90}, {1, 1, 1}), ElementsAre(true, false));
  EXPECT_THAT(verdicts(limits, {-90}, {1}), ElementsAre(false, true)) << "no clip is left to judge by";
}

TEST(Edits, KeepBothTextsAndAreAsFewAsTheScorerCounts) {
  std::mt19937 random(7);
  const auto sentence = [&] {
    std::vector<std::string> words(random() % 20);
    std::ranges::generate(words, [&] { return std::string(1, static_cast<char>('a' + random() % 4)); });
    return words;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const auto reference = sentence();
    const auto transcript = sentence();
    std::vector<std::string> above;
    std::vector<std::string> below;
    int64_t errors = 0;
    for (const Edit& edit : align(reference, transcript)) {
      if (!edit.reference.empty()) above.push_back(edit.reference);
      if (!edit.transcript.empty()) below.push_back(edit.transcript);
      errors += edit.is_error() ? 1 : 0;
    }
    ASSERT_EQ(above, reference);
    ASSERT_EQ(below, transcript);
    ASSERT_EQ(
        errors,
        word_errors(fmt::to_string(fmt::join(reference, " ")), fmt::to_string(fmt::join(transcript, " "))).errors);
  }
}

TEST(Edits, AreOfWordsOrOfCodePoints) {
  EXPECT_THAT(split_units(" नमस्ते  दुनिया ", false), ElementsAre("नमस्ते", "दुनिया"));
  EXPECT_THAT(split_units(" 你 𠮷 ", true), ElementsAre("你", " ", "𠮷"));
}

TEST(WorstClips, AreTheFewWithMostErrors) {
  std::vector<WorstClip> worst;
  rank({.errors = 0}, worst);
  EXPECT_TRUE(worst.empty());
  for (int i = 0; i < 100; ++i) rank({.name = std::to_string(i), .errors = i % 50}, worst);
  ASSERT_EQ(worst.size(), kWorstClips);
  EXPECT_EQ(worst.front().name, "49");
  EXPECT_EQ(worst.back().name, "90");
}

TEST(Chart, PlacesPointsOnItsAxesAndKeepsLabelsAsText) {
  const std::string svg =
      draw(LineChart{.doubling = true, .lines = {{"<i>\xFF\x01", 0, false, {{1, 0}, {2, 2}, {4, 4}}}}});
  EXPECT_THAT(svg, HasSubstr("points=\"44.0,236.0 214.0,133.0 384.0,30.0 \""));
  EXPECT_THAT(svg, HasSubstr("&#60;i&#62;\uFFFD\uFFFD"));
  EXPECT_THAT(draw(LineChart{.doubling = true, .lines = {{"one", 0, false, {{1, 0}}}}}),
              ::testing::Not(HasSubstr("nan")));
}

}  // namespace
}  // namespace ws
