// What users hear back for sounds that trip other programs.
#include <gmock/gmock.h>

#include "tests/transcribe/tiny.h"

namespace ws::test {
namespace {

using testing::HasSubstr;

TEST(Speech, IsNotInventedForSilenceOrNoise) {
  for (const Sound& sound : {silence(5), silence(70), noise(40, 0.01F), noise(10, 0.02F, 0.98F), tone(440, 8)}) {
    for (const bool chunked : {false, true}) {
      EXPECT_EQ(tiny().transcribe(api::Samples{sound}, api::TranscribeOptions{.chunked = chunked}).text, "");
    }
  }
}

TEST(Speech, GetsNoSignOffFromTheSilenceAroundIt) {
  const api::Transcript transcript =
      tiny().transcribe(api::Samples{silence(31) + demo_speech(8, 8) + noise(50, 0.001F)});
  EXPECT_EQ(transcript.text, " Please remember to water the tomatoes while I am away.");
  EXPECT_EQ(transcript.language, "en");
}

TEST(Speech, MayBeAFewSamplesLong) {
  const api::TranscribeOptions unguarded{
      .temperature = {0}, .sample_len = 6, .no_speech_threshold = std::nullopt, .word_timestamps = true};
  for (const int count : {0, 1, 160, 399}) {
    const api::Bytes file{wav(noise(count / 16000.0, 0.5F))};
    EXPECT_EQ(tiny().transcribe(file).text, "");
    for (const api::Options& options : {api::Options(unguarded), api::Options(api::GenerateOptions{.max_length = 8})}) {
      const api::Transcript transcript = tiny().transcribe(file, options);
      EXPECT_EQ(transcript.duration, count / 16000.0);
      for (const api::Segment& segment : transcript.segments) EXPECT_LE(segment.end, transcript.duration);
    }
  }
}

TEST(Speech, FitsBehindALongPromptAndHotwords) {
  std::string prompt;
  for (int i = 0; i < 40; ++i) prompt += "The garden needs care in week " + std::to_string(i) + ". ";
  const api::TranscribeOptions options{.temperature = {0},
                                       .initial_prompt = prompt,
                                       .carry_initial_prompt = true,
                                       .word_timestamps = true,
                                       .hotwords = prompt};
  EXPECT_THAT(tiny().transcribe(api::File{demo_file(8)}, options).text, HasSubstr("tomatoes"));
}

TEST(Speech, KeepsEverySentenceAcrossWindowsAndPieces) {
  const api::Samples audio{demo_speech(5, 14)};
  for (const api::Result& result :
       tiny().run({{audio, api::TranscribeOptions{.word_timestamps = true, .chunked = true}},
                   {audio, api::TranscribeOptions{.without_timestamps = true}},
                   {audio, api::GenerateOptions{.return_timestamps = true}}})) {
    const api::Transcript& transcript = result.transcript;
    for (const char* ending : {"winning goal", "on the floor", "to be true", "I am away", "same forest", "never quiet",
                               "of the morning", "the station", "the hospital", "waiting for me"}) {
      EXPECT_THAT(transcript.text, HasSubstr(ending));
    }
    for (double last = 0; const api::Segment& segment : transcript.segments) {
      EXPECT_TRUE(last <= segment.start && segment.start <= segment.end && segment.end <= transcript.duration);
      last = segment.end;
    }
  }
}

TEST(Speech, IsSampledAsTheSeedSays) {
  const auto sampled = [](uint64_t seed) {
    const api::TranscribeOptions options{.temperature = {1.5}, .sample_len = 12, .seed = seed};
    return tiny().transcribe(api::File{demo_file(3)}, options).segments.at(0).tokens;
  };
  EXPECT_EQ(sampled(1), sampled(1));
  EXPECT_NE(sampled(1), sampled(2));
}

TEST(Speech, IsGivenALanguageFromTheAllowedOnes) {
  const api::TranscribeOptions options{.language = {.allowed = {"German", "fr"}}, .temperature = {0}, .sample_len = 4};
  const api::Transcript transcript = tiny().transcribe(api::File{demo_file(3)}, options);
  EXPECT_THAT(transcript.language, testing::AnyOf("de", "fr"));
  EXPECT_GE(transcript.language_probability, 0.5);
}

TEST(Speech, InEnglishIsAllThatAnEnglishModelAccepts) {
  api::ModelOptions model = tiny_options(1);
  model.model = "tiny.en";
  api::Transcriber english(model);
  const api::TranscribeOptions options{.language = {"English"}, .word_timestamps = true};
  const api::Word word = english.transcribe(api::File{demo_file(8)}, options).segments.at(0).words.at(1);
  EXPECT_EQ(word.word, " remember");
  EXPECT_THAT(english.languages(), testing::ElementsAre("en"));
  EXPECT_THROW(english.check(api::TranscribeOptions{.language = {"de"}}), api::Error);
}

TEST(Manual, ExampleRuns) {
  const TempDir folder;
  const std::filesystem::path out = folder.path() / "out";
  const std::string command = "'" WS_EXAMPLE_PROGRAM "' tiny '" + demo_file(8).string() + "' >'" + out.string() + "'";
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  EXPECT_THAT(read_file(out), HasSubstr("tomatoes"));
}

}  // namespace
}  // namespace ws::test
