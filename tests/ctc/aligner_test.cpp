#include "csrc/ctc/aligner.h"

#include <gmock/gmock.h>

#include "csrc/ctc/greedy.h"
#include "tests/ctc/spoken.h"
#include "whisper_static/transcript.h"

namespace ws::test {
namespace {

using namespace ws::ctc;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

using Spelling = std::vector<std::pair<std::string, std::string>>;

Spelling spelling_of(std::string_view text, const Alphabet& alphabet = english()) {
  Spelling spelling;
  for (const SpelledWord& word : spell(text, alphabet)) {
    spelling.emplace_back(word.text, "");
    for (const int32_t token : word.tokens) spelling.back().second += alphabet.letter(token);
  }
  return spelling;
}

std::vector<TimedWord> align(const std::string& text, const std::string& speech) {
  const std::vector<SpelledWord> spelled = spell(text, english());
  const std::string path = say(speech + " ");
  return find_words(Aligner(spelled, english(), std::ssize(path), 0.02), path);
}

// What is said in each word's frames.
std::vector<std::string> heard_in(const std::vector<TimedWord>& words, const std::string& speech) {
  std::vector<std::string> heard;
  heard.reserve(words.size());
  for (const TimedWord& word : words) heard.push_back(speech.substr(word.begin / 4, (word.end - word.begin + 3) / 4));
  return heard;
}

auto is_refused(const std::string& words) { return testing::ThrowsMessage<whisper_static::Error>(HasSubstr(words)); }

TEST(Spelling, KeepsWhatWasWritten) {
  EXPECT_THAT(spelling_of("“Don’t,\u00a0Zoë — well-known\n- 'Straße' ﬁne… cafe\u0301 !"),
              ElementsAre(Pair(" “Don’t,", "DON'T "), Pair(" Zoë —", "ZOE "), Pair(" well-known", "WELL KNOWN "),
                          Pair(" - 'Straße'", "STRASSE "), Pair(" ﬁne…", "FINE "), Pair(" cafe\u0301 !", "CAFE ")));
  EXPECT_THAT(spelling_of("3rd $5 & Жук"),
              ElementsAre(Pair(" 3rd", ""), Pair(" $5", ""), Pair(" &", ""), Pair(" Жук", "")));
  EXPECT_THAT(spelling_of(" \n ... \n"), testing::IsEmpty());
}

TEST(Spelling, UsesWhatTheAlphabetHas) {
  const Alphabet alphabet({"_", " ", "e", "é", "-", "中", "文"}, 0);
  EXPECT_THAT(spelling_of("É-è 「中文」e。", alphabet),
              ElementsAre(Pair(" É-è", "é-e "), Pair(" 「中", "中"), Pair("文」", "文"), Pair("e。", "e ")));
}

TEST(Aligner, TimesMisheardWordsAndKeepsTheirSpelling) {
  const std::string speech = " WELL THE KNIGHT IS YUNG";
  const std::vector<TimedWord> words = align("Well, the night\nis young.", speech);
  EXPECT_EQ(text_of(words), " Well, the night is young.");
  EXPECT_THAT(heard_in(words, speech), ElementsAre("WELL", "THE", "NIGHT", "IS", "YUNG"));
  EXPECT_GT(words[0].probability, 0.99);
  EXPECT_NEAR(words[4].probability, 0.8, 0.01);
  EXPECT_TRUE(words[2].ends_line);
  EXPECT_FALSE(words[3].ends_line);
}

TEST(Aligner, GivesNumbersWhatIsSaidBetweenTheirNeighbours) {
  const std::string speech = " TEN IN NINETEEN EIGHTY A THOUSAND AND MORE CAME TO MOSKVA";
  const std::vector<TimedWord> words = align("10 in 1980, a 1000 and more came to Москва", speech);
  EXPECT_THAT(heard_in(words, speech),
              ElementsAre("TEN", "IN", "NINETEEN EIGHTY", "A", "THOUSAND", "AND", "MORE", "CAME", "TO", "MOSKVA"));
  EXPECT_EQ(words[2].probability, 0);
  EXPECT_THAT(heard_in(align("say 20 30 now", " SAY TWENTY THIRTY NOW"), " SAY TWENTY THIRTY NOW"),
              ElementsAre("SAY", "TWENTY", "THIRTY", "NOW"));
}

TEST(Aligner, KeepsANumberNearItsLineBesideOtherSpeech) {
  const std::string speech = " WE BEGAN IN TEN" + random_text(200, 1) + " SIX PEOPLE CAME ALONG";
  for (const char* text : {"We began in 10\npeople came along", "We began in\n6 people came along"}) {
    const std::vector<TimedWord> words = align(text, speech);
    const std::string heard = heard_in(words, speech)[3];
    EXPECT_LT(heard.size(), 60);
    EXPECT_TRUE(words[3].ends_line ? heard.starts_with("TEN") : heard.ends_with("SIX")) << heard;
  }
}

// Longer than the band, with two minutes of other speech at the start, an aside, and words that are never said.
TEST(Aligner, StaysOnTrackThroughWhatEitherSideLacks) {
  const std::string parts[] = {random_text(300, 1), random_text(300, 2), random_text(300, 3)};
  const std::string intro = random_text(300, 4);
  const std::string aside = random_text(40, 5);
  const std::vector<TimedWord> words =
      align(parts[0] + parts[1] + random_text(30, 6) + parts[2], intro + parts[0] + aside + parts[1] + parts[2]);
  const std::vector<TimedWord> said =
      find_words(Greedy(english(), 1000), say(intro + parts[0] + aside + parts[1] + parts[2]));
  ASSERT_EQ(words.size(), 930);
  int wrong = 0;
  for (size_t i = 0; i < 900; ++i) {
    const TimedWord& word = words[i < 600 ? i : i + 30];
    const TimedWord& expected = said[i < 300 ? i + 300 : i + 340];
    wrong += word.begin == expected.begin && word.end == expected.end ? 0 : 1;
  }
  EXPECT_LE(wrong, 2) << "a short word at an edge may also be in the other speech";
  for (size_t i = 1; i < words.size(); ++i) ASSERT_LE(words[i - 1].end, words[i].begin);
}

TEST(Aligner, RefusesTextThatDoesNotFit) {
  const std::string speech = random_text(100, 1);
  EXPECT_THAT([&] { align(random_text(500, 1), speech); }, is_refused("500 words need at least"));
  EXPECT_THAT([&] { align(random_text(100, 2), speech); }, is_refused("hears only"));
  EXPECT_THAT([&] { align(speech + "\n" + random_text(80, 2), speech); }, is_refused("80 words from line 2"));
}

}  // namespace
}  // namespace ws::test
