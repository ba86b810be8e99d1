#include "tests/datasets/fixture.h"

namespace ws::test {
namespace {

using Manifest = DatasetTest;

TEST_F(Manifest, ADurationCutsOnlyWithAnOffset) {
  const std::vector<float> samples = tone(441, 2);
  write("audio/a.wav", wav(samples));
  const std::vector<Clip> clips = clips_of({write("m.json", R"(
{"audio_filepath": "audio/a.wav", "duration": 1.9, "text": "caf\u00e9", "lang": "fr"}
{"audio_filepath": "audio/a.wav", "offset": 0.5, "duration": 1, "text": "middle"}

{"audio_filepath": "audio/a.wav", "offset": 1.5, "duration": null, "text": "end"}
{"audio_filepath": "audio/a.wav", "offset": 3, "duration": 1, "text": "beyond"})")});
  ASSERT_EQ(clips.size(), 4);
  EXPECT_EQ(clips[0].text, "café");
  EXPECT_EQ(clips[0].locale, "fr");
  EXPECT_EQ(load_samples(clips[0]), samples);
  EXPECT_EQ(load_samples(clips[1]), std::vector(samples.begin() + 8000, samples.begin() + 24000));
  EXPECT_EQ(load_samples(clips[2]).size(), 8000);
  EXPECT_THROW(load_samples(clips[3]), std::runtime_error);
}

TEST_F(Manifest, NeedsNoTextWhereOnlyTheAudioIsWanted) {
  const auto dataset = open_audio({write("m.jsonl", R"({"audio": "a.wav"}
{"audio": "b.wav", "text": null}
{"audio": "c.wav", "text": "kept"})")});
  Strings texts;
  for (const Clip& clip : dataset->spread(3)) texts.push_back(clip.text);
  EXPECT_THAT(texts, ElementsAre("", "", "kept"));
  EXPECT_TRUE(dataset->notes().empty());
}

TEST_F(Manifest, MalformedLinesAreNamed) {
  const auto error = [&](const std::string& line) {
    return error_of({write("m.jsonl", "{\"audio_filepath\": \"a.wav\", \"text\": \"fine\"}\r\n" + line)});
  };
  const std::string place = "m.jsonl, line 2: ";
  EXPECT_THAT(error(R"({"audio_filepath": "a.wav", "te)"), HasSubstr(place + "expected one whole JSON object"));
  EXPECT_THAT(error("7"), HasSubstr(place + "expected one whole JSON object"));
  EXPECT_THAT(error(R"({"audio_filepath": "a.wav"})"), HasSubstr(place + "no 'text' key"));
  EXPECT_THAT(error(R"({"text": "x"})"), HasSubstr(place + "no 'audio_filepath' key"));
  EXPECT_THAT(error(R"({"audio_filepath": "a.wav", "text": null})"), HasSubstr(place + "'text' must be a string"));
  EXPECT_THAT(error(R"({"audio_filepath": "a.wav", "text": "", "offset": -1})"), HasSubstr(place + "'offset' must"));
}

}  // namespace
}  // namespace ws::test
