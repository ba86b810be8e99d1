// wav2vec2's windows, with a stand-in for the model that reads each frame's token from its samples.
#include <gmock/gmock.h>

#include "csrc/transcribe/ctc_transcription.h"
#include "tests/ctc/spoken.h"
#include "tests/transcribe/sounds.h"

namespace ws::test {
namespace {

using testing::HasSubstr;

constexpr int64_t kHop = 320;
constexpr float kStep = 64;

const CtcRecognizer& model() {
  static const CtcRecognizer recognizer({.convolutions = {{1, 400, kHop}}, .vocabulary = english().size()}, english());
  return recognizer;
}

Sound sound_of(std::string_view text) {
  Sound sound;
  for (const char frame : say(text)) sound.insert(sound.end(), kHop, static_cast<float>(kLetters.find(frame)) / kStep);
  return sound;
}

Result hear(std::span<const float> samples) {
  EXPECT_LE(std::ssize(samples), CtcTranscription::kLongestWindow);
  std::string path(model().config.frames(std::ssize(samples)), '_');
  for (size_t frame = 0; frame < path.size(); ++frame)
    path[frame] = kLetters[std::lrint(samples[frame * kHop] * kStep)];
  Result result;
  result.logits = logits_of(path);
  return result;
}

// The latest of the open windows comes back first.
std::vector<api::Segment> run(api::Audio audio, const api::Options& options, size_t at_once = 1) {
  const Recognizer::Starter start = model().prepare(options);
  Recording recording(std::move(audio), model().mels());
  while (!recording.is_scanned()) recording.scan();
  const std::unique_ptr<Transcription> transcription = start(recording);
  std::vector<std::pair<int64_t, Result>> open;
  while (!transcription->is_finished()) {
    if (open.size() < at_once && transcription->can_open()) {
      const Transcription::Opening opening = transcription->open().value();
      open.emplace_back(opening.lane, hear(opening.request.window.samples));
    } else if (open.empty()) {
      recording.fetch(transcription->wanted().value());
    } else {
      for (; !open.empty(); open.pop_back()) transcription->accept(open.back().first, std::move(open.back().second));
    }
  }
  EXPECT_EQ(transcription->finished_seconds(), recording.duration());
  return transcription->take_segments();
}

std::string joined(const std::vector<api::Segment>& segments) {
  std::string text;
  for (const api::Segment& segment : segments) text += segment.text;
  return text;
}

TEST(CtcWindows, KeepEveryWordInItsPlaceThroughAFileTooLongToHold) {
  const std::string text = random_text(1600, 1);
  const TempDir folder;
  const Sound sound = sound_of(text);
  ASSERT_GT(sound.size(), Recording::kKeptSeconds * 16000);
  const std::vector<api::Segment> segments =
      run(api::File{folder.write("long.wav", wav(sound))}, api::TranscribeOptions{.word_timestamps = true}, 3);
  EXPECT_EQ(joined(segments), text);
  size_t at = 0;
  for (int64_t id = 0; const api::Segment& segment : segments) {
    EXPECT_EQ(segment.id, id++);
    for (const api::Word& word : segment.words) {
      ASSERT_NEAR(word.start, 0.08 * static_cast<double>(at + 1), 1e-9);
      at += word.word.size();
    }
  }
  EXPECT_EQ(at, text.size());
}

TEST(CtcWindows, CoverEveryLength) {
  const std::string text = random_text(200, 2);
  for (const size_t letters : {0, 2, 449, 450, 451, 700, 701}) {
    const std::string part = text.substr(0, letters);
    EXPECT_EQ(joined(run(api::Samples{sound_of(part)}, {})), part.substr(0, part.find_last_not_of(' ') + 1));
  }
  EXPECT_THAT(run(api::Samples{Sound(399)}, {}), testing::IsEmpty());
}

TEST(CtcWindows, TakeOnlyTheClips) {
  const auto segments = run(api::Samples{sound_of(" ONE TWO SIX TEN")},
                            api::TranscribeOptions{.clip_timestamps = {0.96, 99, 0.32, 0.64}}, 2);
  ASSERT_EQ(segments.size(), 2);
  EXPECT_EQ(joined(segments), " TEN TWO");
  EXPECT_EQ(segments[1].start, 0.4);
  EXPECT_THAT(segments[0].words, testing::IsEmpty());
}

TEST(CtcWindows, AlignATextAcrossSeams) {
  const std::string text = random_text(200, 3);
  const api::Samples sound{sound_of(text + " ")};
  const std::vector<api::Segment> aligned = run(sound, api::AlignOptions{text}, 2);
  const std::vector<api::Segment> decoded = run(sound, api::TranscribeOptions{.word_timestamps = true});
  ASSERT_EQ(aligned.size(), decoded.size());
  for (size_t i = 0; i < aligned.size(); ++i) {
    EXPECT_EQ(std::tie(aligned[i].text, aligned[i].start, aligned[i].end),
              std::tie(decoded[i].text, decoded[i].start, decoded[i].end));
  }
}

TEST(CtcWindows, RefuseWhatIsWhispersByName) {
  using Long = api::TranscribeOptions;
  const std::pair<api::Options, std::string> refusals[] = {{Long{.task = api::Task::kTranslate}, "translate"},
                                                           {Long{.temperature = {0.5}}, "temperature"},
                                                           {Long{.beam_size = 5}, "beam_size"},
                                                           {Long{.initial_prompt = "Hello"}, "initial_prompt"},
                                                           {Long{.hotwords = "Hello"}, "hotwords"},
                                                           {Long{.clip_timestamps = {2, 1}}, "ends before"},
                                                           {api::GenerateOptions{}, "GenerateOptions"},
                                                           {api::AlignOptions{" ...\n"}, "no words"},
                                                           {api::AlignOptions{"Привет 12"}, "spells no word"},
                                                           {api::AlignOptions{"far too long"}, "need at least"}};
  for (const auto& [options, words] : refusals) {
    EXPECT_THAT([&] { run(api::Samples{silence(0.1)}, options); },
                testing::ThrowsMessage<api::Error>(HasSubstr(words)));
  }
  EXPECT_NO_THROW(model().prepare(Long{.language = {"English"}, .temperature = {0}, .beam_size = 1, .chunked = true}));
  EXPECT_THAT([] { run(api::Features{Sound(80)}, {}); }, testing::ThrowsMessage<api::Error>(HasSubstr("mel features")));
  EXPECT_THAT([] { run(api::Samples{{0, NAN}}, {}); }, testing::ThrowsMessage<api::Error>(HasSubstr("not finite")));
}

}  // namespace
}  // namespace ws::test
