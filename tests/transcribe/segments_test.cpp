#include "csrc/transcribe/segments.h"

#include <gmock/gmock.h>

#include <random>

#include "csrc/transcribe/context.h"
#include "csrc/transcribe/text.h"

namespace ws {
namespace {

using Tokens = std::vector<int32_t>;
using Times = std::vector<std::pair<double, double>>;
using testing::ElementsAre;

constexpr int32_t kZero = 1000;
constexpr Frames kWindow{10000, 13000};

constexpr int32_t at(int seconds) { return kZero + 50 * seconds; }

Times times_of(const Segmentation& split) {
  Times times;
  for (const api::Segment& segment : split.segments) times.emplace_back(segment.start, segment.end);
  return times;
}

TEST(Segments, ResumeWhereTheUnfinishedOneStarts) {
  const auto split = split_segments(Tokens{at(0), 1, at(4), at(5), 2, at(9), at(10), 3}, kZero, kWindow);
  EXPECT_EQ(times_of(split), (Times{{100, 104}, {105, 109}}));
  EXPECT_THAT(split.segments[1].tokens, ElementsAre(at(5), 2, at(9)));
  EXPECT_THAT(split.unfinished, ElementsAre(at(10), 3));
  EXPECT_EQ(split.resume, 10900);
}

TEST(Segments, EndTheWindowAfterALoneTimestamp) {
  const auto split = split_segments(Tokens{at(0), 1, at(4), at(4), 2, at(9)}, kZero, kWindow);
  EXPECT_EQ(times_of(split), (Times{{100, 104}, {104, 109}}));
  EXPECT_TRUE(split.closed);
  EXPECT_EQ(split.resume, kWindow.end);
}

TEST(Segments, AreOneWithoutAPairOfTimestamps) {
  EXPECT_EQ(times_of(split_segments(Tokens{at(1), 1, at(7)}, kZero, kWindow)), (Times{{100, 107}}));
  for (const Tokens& tokens : {Tokens{at(0), 1, 2}, Tokens{1, 2}, Tokens{}}) {
    EXPECT_EQ(times_of(split_segments(tokens, kZero, kWindow)), (Times{{100, 130}}));
  }
}

TEST(Segments, LoseNoTokenAndAlwaysMoveOn) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    Tokens tokens(random() % 8);
    for (int32_t& token : tokens) token = random() % 2 == 0 ? at(static_cast<int>(random() % 3) * 15) : 1;
    Segmentation split = split_segments(tokens, kZero, kWindow);
    Tokens joined;
    for (api::Segment& segment : split.segments) {
      joined.insert(joined.end(), segment.tokens.begin(), segment.tokens.end());
      clamp_times(segment, 120);
      ASSERT_TRUE(100 <= segment.start && segment.start <= segment.end && segment.end <= 120);
    }
    joined.insert(joined.end(), split.unfinished.begin(), split.unfinished.end());
    ASSERT_EQ(joined, tokens);
    ASSERT_GT(split.resume, kWindow.begin);
  }
}

TEST(Loops, AreCutToTheirFirstTurn) {
  EXPECT_THAT(without_loop(Tokens{7, 8, 1, 2, 2, 1, 2, 2, 1, 2, 2, 1}, kZero), ElementsAre(7, 8, 1, 2, 2));
  EXPECT_THAT(without_loop(Tokens{at(0), 1, 2, at(1), at(1), 1, 2, at(2), at(2), 1, 2}, kZero),
              ElementsAre(at(0), 1, 2, at(1), at(1)));
  EXPECT_THAT(without_loop(Tokens{1, 2, 3, 1}, kZero), ElementsAre(1, 2, 3, 1));
}

TEST(CompressionRatio, IsPythons) {
  EXPECT_EQ(compression_ratio(""), 0);
  EXPECT_EQ(compression_ratio(std::string(100, 'a')), 100.0 / 12);  // len(zlib.compress(b"a" * 100))
}

TEST(Context, KeepsTheLatestTextBehindHotwordsAndACarriedPrompt) {
  Context carried(6, Tokens{1}, Tokens{2, 3}, true);
  Context passing(6, Tokens{1}, Tokens{2, 3}, false);
  for (Context* context : {&carried, &passing}) context->append(Tokens{4, 5, 6, 7});
  EXPECT_THAT(carried.tokens(), ElementsAre(1, 2, 3, 5, 6, 7));
  EXPECT_THAT(passing.tokens(), ElementsAre(1, 3, 4, 5, 6, 7));
  for (Context* context : {&carried, &passing}) context->forget();
  EXPECT_THAT(carried.tokens(), ElementsAre(1, 2, 3));
  EXPECT_THAT(passing.tokens(), ElementsAre(1));
}

TEST(Context, SharesItsBudgetBetweenLongHotwordsAndALongPrompt) {
  Context context(4, Tokens{1, 2, 3, 4, 5}, Tokens{6, 7, 8, 9, 10}, true);
  context.append(Tokens{11});
  EXPECT_THAT(context.tokens(), ElementsAre(1, 2, 9, 10));
}

}  // namespace
}  // namespace ws
