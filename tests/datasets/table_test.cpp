#include <random>

#include "tests/datasets/fixture.h"

namespace ws::test {
namespace {

class Table : public DatasetTest {
 protected:
  Strings texts(std::string_view table) const { return texts_of({write("t.csv", table)}); }
  std::string error(std::string_view table) const { return error_of({write("t.csv", table)}); }
};

std::string old_release(const Strings& sentences) {
  std::string table = "client_id\tpath\tsentence\tup_votes\taccent\r\n";
  for (const std::string& sentence : sentences) table += "id\tclip\t" + sentence + "\t2\t\r\n";
  return table;
}

std::string new_release(const Strings& sentences) {
  std::string table = "client_id\tpath\tsentence_id\tsentence\tup_votes\tlocale\tsegment\n";
  for (const std::string& sentence : sentences) table += "id\tclip.mp3\tid\t" + sentence + "\t2\ten\t\n";
  return table;
}

TEST_F(Table, ReadsTablesAsPeopleSaveThem) {
  for (const char* table : {
           "path,text\na.wav,\"Ja, gut\"\nb.wav,Grüße\n",
           "\xEF\xBB\xBFpath,text\r\na.wav,\"Ja, gut\"\r\nb.wav,Grüße",
           "path,text\ra.wav,\"Ja, gut\"\rb.wav,Grüße\r",
           "sep=;\nMy clips;\n\nFile Name;Transcription;\na.wav;Ja, gut;\n;;\nb.wav;Grüße;\n\n",
           " Text , PATH \n \"Ja, gut\" , a.wav \n Grüße , b.wav \n",
           ",wav_filename,size,transcript,notes\n0,a.wav,1,\"Ja, gut\",x\n1,b.wav,2,Grüße\n",
           "audio\tsentence\na.wav\tJa, gut\naudio\tsentence\nb.wav\tGrüße\n",
           "a.wav\tJa, gut\nb.wav\tGrüße\n",
           "a.wav;Ja, gut\nb.wav;Grüße\n",
           "a.wav|Ja, gut\nb.wav|Grüße\n",
           "\"Ja, gut\",a.wav\nGrüße,b.wav\n",
       }) {
    const std::vector<Clip> clips = clips_of({write("t.csv", table)});
    ASSERT_EQ(clips.size(), 2) << table;
    EXPECT_THAT((Strings{clips[0].text, clips[1].text}), ElementsAre("Ja, gut", "Grüße")) << table;
    EXPECT_THAT(clips[1].audio_filepath, testing::EndsWith("/b.wav")) << table;
  }
}

TEST_F(Table, OldCommonVoiceQuotesCellsAndNewDoesNot) {
  EXPECT_THAT(texts(old_release({R"("Say ""hi"".")", R"("It's fine.")"})), ElementsAre(R"(Say "hi".)", "It's fine."));
  const Strings bare = {R"(Say "hi".)", R"("Hello.")", R"("Yes" or "no")"};
  EXPECT_EQ(texts(new_release(bare)), bare);
  EXPECT_THAT(texts(new_release({R"("Say ""hi"".")"})), ElementsAre(R"(Say "hi".)"));
}

TEST_F(Table, AnUnmatchedQuoteSwallowsNoRows) {
  const Strings sentences = {"\"Open", "between", "close\"", "\"", "last"};
  EXPECT_EQ(texts(old_release(sentences)), sentences);
  EXPECT_EQ(texts(new_release(sentences)), sentences);
  EXPECT_THAT(texts("path,text\na.wav,\"Open\nb.wav,between\nc.wav,close\"\n"),
              ElementsAre("\"Open", "between", "close\""));
}

TEST_F(Table, MalformedRowsAreNamedBeforeWorkStarts) {
  EXPECT_THAT(error("path,text\na.wav,\"two\nlines\"\n\nb.wav\n"),
              HasSubstr("t.csv, line 5: expected 2 cells but found 1"));
  EXPECT_THAT(error("path,text\na.wav,Yes, no\n"),
              HasSubstr("line 2: expected 2 cells but found 3; put text with ','"));
  EXPECT_THAT(error("path,text\n,words\n"), HasSubstr("line 2: the audio path is empty"));
  EXPECT_THAT(error("path,text\na.wav,caf\xE9\n"), HasSubstr("line 2: not UTF-8"));
  EXPECT_THAT(error(std::string_view("\xFF\xFEp\0a\0", 6)), HasSubstr("line 1: not UTF-8"));
  EXPECT_THAT(error(new_release({"fine", "a\ttab"})), HasSubstr("line 3: expected 7 cells but found 8"));
  EXPECT_THAT(error(old_release({"broken\nline"})), HasSubstr("line 2: expected 5 cells but found 3"));
  EXPECT_THAT(error("path,text,Text\na.wav,b,c\n"), HasSubstr("two columns named"));
  EXPECT_THAT(error("sound,words\na.wav,b\n"), HasSubstr("no known header"));
  EXPECT_THAT(error("path,text\n"), HasSubstr("has no clips"));
  EXPECT_THAT(error(""), HasSubstr("has no clips"));
}

TEST_F(Table, SaysWhichOfTwoTextColumnsItTookAndCountsEmptyTexts) {
  EXPECT_THAT(
      open_dataset({write("t.csv", "path,normalized_text,text\na.wav,hi,Hi\nb.wav,,\n")})->notes(),
      ElementsAre("the text is empty in 1 of 2 rows", HasSubstr("using the column 'text', not 'normalized_text'")));
}

TEST_F(Table, MaxSamplesTakesTheFirstRowsAndReadsNoFurther) {
  const std::string table = write("t.csv", "path,text\nz.wav,one\na.wav,two\nbroken\n");
  EXPECT_THAT(texts_of({.name = table, .max_samples = 2}), ElementsAre("one", "two"));
  EXPECT_THAT(error_of({.name = table, .max_samples = 0}), HasSubstr("--max-samples"));
}

TEST_F(Table, FindsAudioAndFailsOnlyTheClipThatLacksIt) {
  write("set/sub/a.wav", silence(1));
  write("audio/c.wav", silence(3));
  const std::string table =
      write("set/t.csv", "sub\\a.wav,x\n" + write("b.wav", silence(2)) + ",x\nc.wav,x\nmissing.wav,x\n");
  const std::vector<Clip> clips = clips_of({.name = table, .data_dir = path("audio")});
  for (size_t i = 0; i < 3; ++i) EXPECT_EQ(load_samples(clips[i]).size(), i + 1);
  EXPECT_THAT([&] { load_samples(clips[3]); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("missing.wav")));
}

TEST_F(Table, TheOldestCommonVoicePathsLackTheirExtension) {
  write("clips/clip.mp3", silence(5));
  const std::string table = write("test.tsv", old_release({"words"}));
  EXPECT_TRUE(open_dataset({table})->is_common_voice());
  EXPECT_EQ(load_samples(clips_of({table})[0]).size(), 5);
}

TEST_F(Table, APassNoticesThatRowsWereRemoved) {
  const auto dataset = open_dataset({write("t.csv", "a.wav,one\n")});
  write("t.csv", "");
  EXPECT_THROW(dataset->read()->next(), std::runtime_error);
}

std::string random_text(std::mt19937& random, const Strings& pieces) {
  std::string text;
  for (size_t count = random() % 7; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST_F(Table, AnyTextSurvivesCsvQuoting) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const char delimiter = ",;\t"[trial % 3];
    std::string table = std::string("path") + delimiter + "text\n";
    Strings expected;
    for (int row = 0; row < 5; ++row) {
      table += std::string("a.wav") + delimiter + '"';
      for (const char letter : expected.emplace_back(random_text(random, {"\"", ",", ";", "\n", " ", "x", "न"}))) {
        table.append(letter == '"' ? 2 : 1, letter);
      }
      table += "\"\n";
    }
    ASSERT_EQ(texts(table), expected) << table;
  }
}

TEST_F(Table, StrayQuotesNeverChangeTheNumberOfRows) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 300; ++trial) {
    Strings sentences(6);
    std::string csv = "path,text\n";
    for (std::string& sentence : sentences) {
      sentence = random_text(random, {"\"", "x", " y"});
      csv += "a.wav," + sentence + "\n";
    }
    for (const std::string& table : {csv, old_release(sentences), new_release(sentences)}) {
      ASSERT_EQ(texts(table).size(), sentences.size()) << table;
    }
  }
}

TEST_F(Table, ReadsEveryRealCommonVoiceLayout) {
  WS_REQUIRE_SPEECH();
  for (const auto& table : std::filesystem::directory_iterator(speech_dir() / "tsv_layouts")) {
    const std::vector<Clip> clips = clips_of({table.path()});
    EXPECT_EQ(std::ssize(clips), std::ranges::count(read_file(table), '\n') - 1) << table;
    for (const Clip& clip : clips) {
      EXPECT_THAT(clip.audio_filepath, testing::MatchesRegex(".*/clips/[^/]*\\.mp3"));
      EXPECT_THAT(clip.text, testing::Not(testing::ContainsRegex("\"|^[0-9a-f]*$"))) << table;
    }
  }
}

}  // namespace
}  // namespace ws::test
