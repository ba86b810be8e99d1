#include <gmock/gmock.h>

#include "csrc/ctc/greedy.h"
#include "csrc/ctc/segmenter.h"
#include "csrc/ctc/splicer.h"
#include "tests/ctc/oracle.h"
#include "tests/ctc/spoken.h"

namespace ws::test {
namespace {

using namespace ws::ctc;
using testing::ElementsAre;
using testing::HasSubstr;
using whisper_static::Segment;

constexpr int64_t kAnyLength = 1000;

std::vector<TimedWord> decode(const Alphabet& alphabet, const std::vector<int>& path, int64_t longest = kAnyLength) {
  Greedy greedy(alphabet, longest);
  for (const int token : path) {
    std::vector<float> logits(alphabet.size());
    logits[token] = 1;
    greedy.add(logits);
  }
  greedy.finish();
  return greedy.words;
}

TEST(Greedy, GivesTheTextAndOffsetsOfTransformers) {
  for (const nlohmann::json& tokenizer : ctc_oracle("oracle_cases.jsonl")) {
    const TempDir folder;
    for (const auto& [name, content] : tokenizer["files"].items()) folder.write(name, content.dump());
    const Alphabet alphabet = Alphabet::load(folder.path(), tokenizer["size"], 0);
    for (const nlohmann::json& expected : tokenizer["paths"]) {
      const std::vector<TimedWord> words = decode(alphabet, expected["path"]);
      nlohmann::json offsets = nlohmann::json::array();
      for (const TimedWord& word : words) offsets.push_back({word.begin, word.end});
      EXPECT_EQ(text_of(words), (words.empty() ? "" : " ") + expected["text"].get<std::string>());
      EXPECT_EQ(offsets, expected["offsets"]);
    }
  }
}

TEST(Greedy, GivesAWordTheMeanProbabilityOfItsLetters) {
  Greedy greedy(english(), kAnyLength);
  for (const float odds : {3.0F, 9.0F}) {
    std::vector<float> logits(kLetters.size(), -100);
    logits[0] = 0;
    logits[2] = std::log(odds);
    greedy.add(logits);
  }
  greedy.finish();
  EXPECT_NEAR(greedy.words.at(0).probability, (0.75 + 0.9) / 2, 1e-6);
}

TEST(Greedy, CutsTextWithoutSpacesButAddsNone) {
  const auto texts = [](const std::vector<TimedWord>& words) {
    std::vector<std::string> each;
    std::ranges::transform(words, std::back_inserter(each), &TimedWord::text);
    return each;
  };
  const Alphabet alphabet({"_", "中", "a", "b"}, 0);
  EXPECT_THAT(texts(decode(alphabet, {1, 1, 0, 1, 2, 3, 1})), ElementsAre(" 中", "中", "ab", "中"));
  EXPECT_THAT(texts(decode(alphabet, {2, 3, 2, 3, 2, 3, 2}, 3)), ElementsAre(" aba", "bab", "a"));
}

TEST(Alphabet, ReadsOlderFilesAndNamesWhatIsWrong) {
  const TempDir folder;
  const auto load = [&] { return Alphabet::load(folder.path(), 3, 0); };
  const auto fails_with = [](const char* words) {
    return testing::ThrowsMessage<std::runtime_error>(HasSubstr(words));
  };
  EXPECT_THAT(load, fails_with("no vocab.json"));
  folder.write("vocab.json", R"({"a": 0, "|": 1, "[PAD]": 2, "<s>": 3})");
  folder.write("special_tokens_map.json", R"({"pad_token": {"content": "[PAD]"}, "unk_token": null})");
  EXPECT_EQ(load().blank(), 2);
  EXPECT_EQ(load().delimiter(), 1);
  folder.write("vocab.json", R"({"a": -1})");
  EXPECT_THAT(load, fails_with("the id -1"));
  folder.write("vocab.json", R"({"deu": {"a": 0}, "fra": {"b": 1}})");
  EXPECT_THAT(load, fails_with("vocab.json"));
  folder.write("tokenizer_config.json", R"({"target_lang": "fra"})");
  EXPECT_EQ(load().find("b"), 1);
  folder.write("tokenizer_config.json", R"({"tokenizer_class": "Wav2Vec2PhonemeCTCTokenizer"})");
  EXPECT_THAT(load, fails_with("phonemes"));
}

// Each window hears the letters at times of its own, and nonsense at its edges.
TEST(Splicer, LosesAndDoublesNothing) {
  constexpr size_t kStride = 301;
  constexpr size_t kShared = 199;
  constexpr size_t kEdge = 20;
  std::minstd_rand jitter(1);
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const std::string text = random_text(150, seed, seed % 2 == 0 ? 3 : 26);
    Splicer splicer(english());
    Greedy greedy(english(), kAnyLength);
    for (size_t begin = 0, left = 4 * text.size(); left > 0;) {
      const bool is_last = left <= kStride + 2 * kShared;
      std::string window = say(text, &jitter).substr(begin, is_last ? left : kStride + kShared);
      if (begin > 0) window.replace(0, kEdge, kEdge, 'X');
      if (!is_last) window.replace(window.size() - kEdge, kEdge, kEdge, 'X');
      splicer.add(logits_of(window), is_last ? 0 : kShared, greedy);
      begin += kStride;
      left = is_last ? 0 : left - kStride;
    }
    greedy.finish();
    ASSERT_EQ(text_of(greedy.words), text) << seed;
    EXPECT_NEAR(greedy.words.back().end, 4 * text.size(), 3);
  }
}

std::vector<Segment> segments_of(const std::vector<TimedWord>& words) {
  Segmenter segmenter(16000, 320, 16000);
  for (const TimedWord& word : words) segmenter.add(word);
  segmenter.finish();
  return segmenter.segments;
}

TEST(Segmenter, CutsAtPausesSentencesAndLines) {
  const std::vector<Segment> segments = segments_of({{" Mr.", 0, 10},
                                                     {" Li", 12, 20},
                                                     {" left.\"", 40, 50},
                                                     {" So", 65, 70},
                                                     {" we", 105, 110, {}, 1, true},
                                                     {" ran", 111, 120}});
  std::vector<std::string> texts;
  std::ranges::transform(segments, std::back_inserter(texts), &Segment::text);
  ASSERT_THAT(texts, ElementsAre(" Mr. Li left.\"", " So", " we", " ran"));
  EXPECT_EQ(segments[0].start, 1);
  EXPECT_EQ(segments[0].end, 2);
}

TEST(Segmenter, KeepsEveryWordInSegmentsOfBoundedLength) {
  std::minstd_rand random(1);
  for (const int frames_per_word : {5, 20, 60}) {
    std::vector<TimedWord> words;
    for (int64_t frame = 0; words.size() < 500; frame += frames_per_word + random() % 10) {
      words.push_back({random_text(1, random()), frame, frame + frames_per_word});
    }
    std::string text;
    const std::vector<Segment> segments = segments_of(words);
    for (const Segment& segment : segments) {
      EXPECT_LE(segment.end - segment.start, Segmenter::kMostSeconds);
      EXPECT_LE(segment.text.size(), Segmenter::kMostCharacters + 1);
      text += segment.text;
    }
    EXPECT_EQ(text, text_of(words));
    EXPECT_LT(segments.size(), words.size() / 2);
  }
}

}  // namespace
}  // namespace ws::test
