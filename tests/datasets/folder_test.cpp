#include "tests/datasets/fixture.h"

namespace ws::test {
namespace {

class Folder : public DatasetTest {
 protected:
  // A table whose one text is its own name.
  void add_table(const std::string& name) const { write(name, "path\tsentence\na.wav\t" + name + "\n"); }

  void add_chapter(const std::string& subset, const std::string& speaker) const {
    const std::string id = speaker + "-5";
    const std::string stem = "LibriSpeech/" + subset + "/" + speaker + "/5/" + id;
    write(stem + ".trans.txt", id + "-0001 LATER " + speaker + "\n" + id + "-0000 FIRST " + speaker + "\n");
    write(stem + "-0000.flac", silence(7));
  }
};

TEST_F(Folder, TakesTheTestSplitOrTheOneAskedFor) {
  for (const char* name : {"test.tsv", "dev.tsv", "validated.tsv"}) add_table(name);
  EXPECT_THAT(texts_of({path()}), ElementsAre("test.tsv"));
  EXPECT_THAT(open_dataset({path()})->notes(), testing::IsEmpty());
  EXPECT_THAT(texts_of({.name = path(), .split = "dev"}), ElementsAre("dev.tsv"));
  EXPECT_THAT(error_of({.name = path(), .split = "train"}), HasSubstr("from: dev, test, validated"));
  EXPECT_THAT(error_of({.name = path("dev.tsv"), .split = "test"}), HasSubstr("the one split 'dev', not 'test'"));
}

TEST_F(Folder, FallsBackToItsOneNonEmptyTable) {
  add_table("other.tsv");
  write("test.tsv", "path\tsentence\n");
  write("validated.tsv", "");
  write("clip_durations.tsv", "clip\tduration[ms]\na.mp3\t4000\n");
  write("dataset_info.json", "{\n  \"name\": \"x\"\n}\n");
  write("._other.tsv", "\xFF");
  EXPECT_THAT(texts_of({path()}), ElementsAre("other.tsv"));
  EXPECT_THAT(open_dataset({path()})->notes(), ElementsAre(HasSubstr("has no test split; using other.tsv")));
  EXPECT_THAT(error_of({.name = path(), .split = "test"}), HasSubstr("from: other"));
}

TEST_F(Folder, FallsBackToValidatedButGuessesNoFurther) {
  add_table("train.tsv");
  add_table("other.tsv");
  EXPECT_THAT(error_of({path()}), HasSubstr("from: other, train"));
  add_table("validated.tsv");
  EXPECT_THAT(open_dataset({path()})->notes(), ElementsAre(HasSubstr("using validated.tsv")));
}

TEST_F(Folder, ADamagedOrAmbiguousTestSplitIsNotReplaced) {
  add_table("validated.tsv");
  write("test.tsv", "path\tsentence\nno tab\n");
  EXPECT_THAT(error_of({path()}), HasSubstr("test.tsv, line 2"));
  write("test.tsv", "sound\twords\n");
  EXPECT_THAT(error_of({path()}), HasSubstr("no known header"));
  add_table("test.csv");
  EXPECT_THAT(error_of({path()}), HasSubstr("could be the test split"));
}

TEST_F(Folder, KnowsAudioFoldersAndManifestNames) {
  write("hf/test/metadata.csv", "file_name,transcription\na.wav,from test\n");
  write("hf/test/a.wav", silence(3));
  write("hf/train/metadata.jsonl", R"({"file_name": "a.wav", "text": "from train"})");
  EXPECT_EQ(load_samples(clips_of({path("hf")})[0]).size(), 3);
  EXPECT_THAT(texts_of({.name = path("hf"), .split = "train"}), ElementsAre("from train"));
  EXPECT_THAT(texts_of({path("hf/train")}), ElementsAre("from train"));

  write("nemo/test_manifest.json", R"({"audio_filepath": "a.wav", "text": "test"})");
  write("nemo/train_manifest.json", R"({"audio_filepath": "a.wav", "text": "train"})");
  EXPECT_THAT(texts_of({path("nemo")}), ElementsAre("test"));
}

TEST_F(Folder, ExplainsWhatItLookedFor) {
  write("a.wav", silence(1));
  EXPECT_THAT(error_of({path()}), HasSubstr("found no clips"));
  write("notes.csv", "sound,words\n");
  EXPECT_THAT(error_of({path()}), HasSubstr("notes.csv has no known header"));
  EXPECT_THAT(error_of({path("nowhere")}), HasSubstr("unknown data set"));
}

TEST_F(Folder, LibriSpeechOpensAtAnyLevelInTheOrderOfItsPaths) {
  add_chapter("test-clean", "61");
  add_chapter("test-clean", "121");
  add_chapter("dev-other", "7");
  for (const char* level : {"", "LibriSpeech", "LibriSpeech/test-clean/"}) {
    EXPECT_THAT(texts_of({.name = path(level), .max_samples = 3}), ElementsAre("FIRST 121", "LATER 121", "FIRST 61"));
  }
  for (const char* level : {"61", "61/5", "61/5/61-5.trans.txt"}) {
    EXPECT_THAT(texts_of({path("LibriSpeech/test-clean/") + level}), ElementsAre("FIRST 61", "LATER 61"));
  }
  const std::vector<Clip> clips = clips_of({"librispeech", path(), "dev-other"});
  EXPECT_EQ(load_samples(clips[0]).size(), 7);
  EXPECT_THAT([&] { load_samples(clips[1]); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("7-5-0001.flac")));
  EXPECT_THAT(error_of({"librispeech", path(), "dev"}), HasSubstr("from: dev-other, test-clean"));
}

TEST_F(Folder, LibriSpeechFallsBackToItsOneSubset) {
  add_chapter("dev-clean", "7");
  const auto dataset = open_dataset({path("LibriSpeech")});
  EXPECT_EQ(dataset->locale(), "en");
  EXPECT_THAT(dataset->notes(), ElementsAre(HasSubstr("using dev-clean")));
  write("LibriSpeech/dev-clean/7/5/7-5.trans.txt", "7-5-0000 FINE\nWRAPPED LINE\n");
  EXPECT_THAT(error_of({path()}), HasSubstr("7-5.trans.txt, line 2"));
}

}  // namespace
}  // namespace ws::test
