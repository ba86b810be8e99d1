#include <future>

#include "tests/datasets/fixture.h"

namespace ws::test {
namespace {

class Named : public DatasetTest {
 protected:
  void add_language(const std::string& release, const std::string& locale) const {
    write(release + "/" + locale + "/test.tsv",
          "client_id\tpath\tsentence\tlocale\nid\ta.mp3\t" + release + "\t" + locale);
  }
};

TEST_F(Named, TheDemoIsItsFolderCompiledIn) {
  EXPECT_EQ(open_dataset({})->description(), "demo (synthetic speech)");
  const std::vector<Clip> embedded = clips_of({});
  const std::vector<Clip> files = clips_of({source_dir() / "csrc/datasets/demo"});
  ASSERT_EQ(embedded.size(), files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    EXPECT_EQ(embedded[i].text, files[i].text);
    EXPECT_EQ(embedded[i].locale, files[i].locale);
    EXPECT_EQ(std::async(std::launch::async, load_samples, embedded[i]).get(), load_samples(files[i]));
  }
  EXPECT_EQ(clips_of({.max_samples = 3}).size(), 3);
}

TEST_F(Named, TheDemoRefusesOptionsMeantForAnotherSet) {
  EXPECT_THAT(error_of({.data_dir = path()}), HasSubstr("--data-dir needs a --dataset"));
  EXPECT_THAT(error_of({.split = "train"}), HasSubstr("only test"));
}

TEST_F(Named, CommonVoiceIsFoundFromAnyFolderAboveIt) {
  add_language("cv-corpus-9", "zh-CN");
  add_language("cv-corpus-9", "de");
  for (const char* level : {"", "cv-corpus-9", "cv-corpus-9/zh-CN", "cv-corpus-9/zh-CN/test.tsv"}) {
    for (const char* name : {"common_voice_zh-CN", "common_voice_zh_cn", "common_voice_zh"}) {
      EXPECT_EQ(clips_of({name, path(level)})[0].locale, "zh-CN") << name << " in " << level;
    }
  }
  const auto dataset = open_dataset({"common_voice_de", path()});
  EXPECT_EQ(dataset->locale(), "de");
  EXPECT_TRUE(dataset->is_common_voice());
}

TEST_F(Named, CommonVoiceNeverTakesTheWrongDownload) {
  add_language("cv-corpus-8", "de");
  add_language("cv-corpus-9", "de");
  EXPECT_THAT(error_of({"common_voice_de", path()}), HasSubstr("one of these folders"));
  EXPECT_THAT(error_of({"common_voice_fr", path("cv-corpus-9/de")}), HasSubstr("locale 'de', not 'fr'"));
  EXPECT_THAT(error_of({"common_voice_de", path("typo")}), HasSubstr("does not exist"));
}

TEST_F(Named, RealDownloadsLoad) {
  WS_REQUIRE_SPEECH();
  for (const auto& [locale, size] : {std::pair("hi", 100), {"de", 100}, {"zh-CN", 100}, {"en", 170}}) {
    const std::vector<Clip> clips = clips_of({std::string("common_voice_") + locale, speech_dir() / "common_voice"});
    EXPECT_EQ(clips.size(), size);
    EXPECT_GT(load_samples(clips.back()).size(), 16000);
    for (const Clip& clip : clips) {
      EXPECT_EQ(clip.locale, locale);
      EXPECT_TRUE(std::filesystem::exists(clip.audio_filepath));
      EXPECT_THAT(clip.text, testing::Not(HasSubstr("\"\"")));
    }
  }
  const std::vector<Clip> clips = clips_of({"librispeech", speech_dir() / "LibriSpeech"});
  EXPECT_EQ(clips.size(), 178);
  EXPECT_EQ(load_samples(clips.front()).size(), 234800);
}

}  // namespace
}  // namespace ws::test
