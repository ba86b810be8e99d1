#include "csrc/transcribe/words.h"

#include <gmock/gmock.h>

#include <random>

#include "csrc/transcribe/anomalies.h"
#include "csrc/transcribe/token_frames.h"
#include "whisper_static/options.h"

namespace ws {
namespace {

using testing::ElementsAre;

// Of all paths from (row, frame) to the far corner, the best sum and where that path enters the later rows.
std::pair<double, std::vector<int64_t>> best_path(const std::vector<float>& gain, int64_t frames, int64_t row,
                                                  int64_t frame) {
  const int64_t rows = std::ssize(gain) / frames;
  std::pair<double, std::vector<int64_t>> best{row == rows - 1 && frame == frames - 1 ? 0 : -1e9, {}};
  for (const auto& [down, right] : {std::pair(0, 1), std::pair(1, 0), std::pair(1, 1)}) {
    if (row + down == rows || frame + right == frames) continue;
    auto path = best_path(gain, frames, row + down, frame + right);
    if (down == 1) path.second.insert(path.second.begin(), frame + right);
    best = std::max(best, path);
  }
  best.first += gain[row * frames + frame];
  return best;
}

TEST(Warp, FindsTheBestOfAllPaths) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const int64_t frames = 1 + round % 5;
    std::vector<float> gain(frames * (1 + round / 5 % 4));
    for (float& value : gain) value = std::normal_distribution<float>()(random);
    std::vector<int64_t> expected = best_path(gain, frames, 0, 0).second;
    expected.insert(expected.begin(), 0);
    ASSERT_EQ(warp(gain, frames), expected);
  }
}

TEST(Affinity, FollowsAttentionAndIgnoresSpikes) {
  constexpr int64_t kFrames = 40;
  const std::vector<int64_t> starts = {0, 9, 25, 32};
  std::vector<float> scores(4 * kFrames);
  for (int64_t frame = 0; frame < kFrames; ++frame) {
    scores[(std::ranges::upper_bound(starts, frame) - starts.begin() - 1) * kFrames + frame] = 5;
  }
  scores[2 * kFrames + 15] = scores[2 * kFrames + 16] = 8;
  Affinity affinity(4, kFrames);
  affinity.add_head(scores);
  affinity.add_head(std::vector<float>(scores.size()));  // a head without variance says nothing
  EXPECT_EQ(affinity.first_frames(0, 4), starts);
  EXPECT_LT(affinity.sums()[2 * kFrames + 15], 0);
}

// Tokens of 0.2 s each.
api::Segment with_words(const std::vector<std::string>& pieces, bool unspaced = false) {
  const api::TranscribeOptions defaults;
  std::vector<TimedToken> tokens;
  for (double time = 0; const std::string& piece : pieces) {
    tokens.push_back({piece, time, time + 0.2, tokens.size() % 2 == 0 ? 1 : 0.5});
    time += 0.2;
  }
  api::Segment segment{.end = tokens.back().end};
  add_words({&segment, 1}, {tokens}, {unspaced, defaults.prepend_punctuations, defaults.append_punctuations}, 0);
  return segment;
}

TEST(Words, JoinTheirPiecesAndPunctuation) {
  const api::Segment segment = with_words({" He", " \"", "un", "did", "\"", ",", " (", " it"});
  EXPECT_THAT(segment.words, ElementsAre(api::Word{" He", 0, 0.2, 1}, testing::Field(&api::Word::word, " \"undid\","),
                                         api::Word{" ( it", 1.4, 1.6, 0.5}));
  EXPECT_DOUBLE_EQ(segment.words[1].probability, 2.0 / 3);
  EXPECT_EQ(segment.words[1].end, 0.8);
}

TEST(Words, KeepACharacterWholeAndReplaceALoneByte) {
  const api::Segment segment = with_words({"中", "\xE6\x96", "\x87", "。", "\xE6", "好"}, true);
  EXPECT_THAT(segment.words, ElementsAre(api::Word{"中", 0, 0.2, 1}, api::Word{"文。", 0.2, 0.6, 0.75},
                                         api::Word{"\uFFFD", 0.8, 1, 1}, api::Word{"好", 1, 1.2, 0.5}));
}

TEST(Words, DoNotSwallowThePauseBeforeThem) {
  api::Segment segment{.start = 0, .end = 6};
  add_words({&segment, 1}, {{{" a", 0, 5}, {" b", 5, 5.25}, {" c", 5.25, 5.5}}}, {}, 0);
  EXPECT_EQ(segment.words[0].start, 4.5);
  EXPECT_EQ(segment.start, 4.5);
  EXPECT_EQ(segment.end, 5.5);
}

api::Segment one_word(double start, double probability) {
  return {.start = start, .end = start + 0.5, .words = {{" word", start, start + 0.5, probability}}};
}

Segmentation checked(std::vector<api::Segment> segments) {
  Segmentation split{.segments = std::move(segments), .closed = true, .resume = 6000};
  drop_anomalies(split, {.window = {3000, 6000}, .full_size = 3000, .audio_end = 9000, .last_speech = 29}, 2);
  return split;
}

TEST(Anomalies, GoOnlyWhereSilenceSurroundsThem) {
  const Segmentation alone = checked({one_word(30, 0.9), one_word(40, 0.01), one_word(50, 0.9)});
  EXPECT_EQ(alone.segments.size(), 1);
  EXPECT_EQ(alone.resume, 4000);

  const Segmentation first = checked({one_word(35, 0.01), one_word(35.5, 0.9)});
  EXPECT_EQ(first.segments.size(), 0);
  EXPECT_EQ(first.resume, 3500);

  const Segmentation amid_speech = checked({one_word(39, 0.9), one_word(40, 0.01), one_word(50, 0.9)});
  EXPECT_EQ(amid_speech.segments.size(), 3);
  EXPECT_EQ(amid_speech.resume, 6000);
}

}  // namespace
}  // namespace ws
