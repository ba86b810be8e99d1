// wav2vec2-base-960h behind the public API.
#include <gmock/gmock.h>

#include <future>

#include "tests/ctc/oracle.h"
#include "tests/transcribe/tiny.h"

namespace ws::test {
namespace {

using Kind = api::Error::Kind;

api::ModelOptions model_options(const std::string& precision, int windows) {
  return {.model = kWav2Vec2,
          .device = "cpu",
          .precision = precision,
          .threads = 1,
          .batch_size = windows,
          .encoder_batch_size = windows};
}

api::Transcriber& alone() {
  static api::Transcriber transcriber(model_options("int8", 1));
  return transcriber;
}

const api::TranscribeOptions kWithWords{.language = {"English"}, .word_timestamps = true};

TEST(Wav2Vec2, HearsWhatTransformersHears) {
  api::Transcriber exact(model_options("fp32", 2));
  EXPECT_EQ(exact.family(), api::Family::kWav2Vec2);
  for (int clip = 1; const nlohmann::json& expected : ctc_oracle("oracle_clips.jsonl")) {
    const api::Transcript transcript = exact.transcribe(api::File{demo_file(clip++)}, kWithWords);
    EXPECT_EQ(transcript.text, " " + expected["text"].get<std::string>());
    EXPECT_EQ(transcript.language, "en");
    nlohmann::json offsets;
    for (const api::Segment& segment : transcript.segments) {
      for (const api::Word& word : segment.words)
        offsets.push_back({std::lrint(50 * word.start), std::lrint(50 * word.end)});
    }
    EXPECT_EQ(offsets, expected["offsets"]);
  }
}

TEST(Wav2Vec2, GivesEachItemWhatItWouldGetAlone) {
  const std::vector<api::Item> items = {{api::Samples{demo_speech(1, 7)}, kWithWords},
                                        {api::File{demo_file(8)}, kWithWords},
                                        {.audio = api::File{demo_file(9)}, .max_duration = 1},
                                        {api::Samples{silence(0.02)}},
                                        {api::File{demo_file(8)}, api::AlignOptions{"Please remember 2 water"}}};
  const std::vector<api::Result> together = api::Transcriber(model_options("int8", 3)).run(items);
  for (size_t i = 0; i < items.size(); ++i) {
    EXPECT_EQ(together[i].error.has_value(), i == 2) << i;
    EXPECT_TRUE(together[i].transcript == alone().submit(items[i]).wait().transcript) << i;
  }
  EXPECT_GT(together[0].transcript.duration, 36);
  EXPECT_EQ(together[2].error->kind(), Kind::kTooLong);
  EXPECT_EQ(together[4].transcript.text, " Please remember 2 water");
}

TEST(Wav2Vec2, ReportsProgressAndKeepsItsSegmentsWhenCancelled) {
  std::promise<api::Job> handle;
  std::vector<double> progress;
  const api::Job job =
      alone().submit({.audio = api::Samples{demo_speech(1, 16)},
                      .on_progress = [&](const api::Progress& now) { progress.push_back(now.seconds); },
                      .on_segment = [own = handle.get_future().share()](const api::Segment&) { own.get().cancel(); }});
  handle.set_value(job);
  ASSERT_TRUE(job.wait().error);
  EXPECT_EQ(job.wait().error->kind(), Kind::kCancelled);
  EXPECT_THAT(progress, testing::ElementsAre(0, 20));
  EXPECT_THAT(job.wait().transcript.text, testing::HasSubstr("PACK YOUR BAG"));
}

TEST(Wav2Vec2, AloneCanAlign) {
  EXPECT_THAT([] { tiny().check(api::AlignOptions{"Hello"}); },
              testing::ThrowsMessage<api::Error>(testing::HasSubstr("needs a wav2vec2 model")));
}

}  // namespace
}  // namespace ws::test
