#include "csrc/audio/reader.h"

#include <gmock/gmock.h>

#include <random>

#include "csrc/audio/decode.h"
#include "tests/audio/wav.h"
#include "tests/support/files.h"

namespace ws {
namespace {

std::vector<float> noise(size_t count, std::mt19937& random) {
  std::uniform_real_distribution<float> level(-1, 1);
  std::vector<float> samples(count);
  for (float& sample : samples) sample = level(random);
  return samples;
}

TEST(AudioReader, AnyMixOfReadsAndSkipsAgreesWithTheWholeFile) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const uint32_t rate = std::array{8000, 16000, 44100, 48000}[random() % 4];
    const uint32_t channels = 1 + random() % 3;
    const std::string file = test::wav(noise((1 + random() % 30000) * channels, random), rate, channels);
    const auto bytes = std::as_bytes(std::span(file));
    const std::vector<float> whole = decode_audio(bytes, "noise");

    AudioReader reader(bytes, "noise");
    const size_t first = random() % 2 * (random() % whole.size());
    const size_t end = random() % 2 == 0 ? whole.size() : first + random() % (whole.size() - first);
    reader.narrow(
        static_cast<double>(first) / AudioReader::kSampleRate,
        end < whole.size() ? std::optional(static_cast<double>(end - first) / AudioReader::kSampleRate) : std::nullopt);
    std::vector<float> part;
    for (size_t position = first; position < end; position += part.size()) {
      const size_t wanted = random() % 5000;
      part.resize(wanted);
      part.resize(reader.read(part));
      ASSERT_EQ(part.size(), std::min(wanted, end - position)) << trial;
      ASSERT_TRUE(std::equal(part.begin(), part.end(), whole.begin() + position)) << trial;
    }
    part.resize(1);
    EXPECT_EQ(reader.read(part), 0);
  }
}

TEST(AudioReader, StatesTheLengthInTheHeader) {
  const test::TempDir folder;
  EXPECT_EQ(AudioReader(folder.write("a.wav", test::wav(test::tone(440, 1.5, 8000), 8000))).stated_seconds(), 1.5);
}

TEST(DecodeSegment, IsASliceOfTheWholeFile) {
  std::mt19937 random(3);
  const std::vector<float> whole = noise(40 * 16000, random);
  const test::TempDir folder;
  const auto file = folder.write("a.wav", test::wav(whole));
  const auto slice = [&](int start, int end) { return std::vector(whole.begin() + start, whole.begin() + end); };
  EXPECT_EQ(decode_audio_segment(file, 0, 0.5), slice(0, 8000));
  EXPECT_EQ(decode_audio_segment(file, 1.25, 2), slice(20000, 52000));
  EXPECT_EQ(decode_audio_segment(file, 31.001, 1), slice(496016, 512016));
  EXPECT_EQ(decode_audio_segment(file, 39, 5), slice(624000, 640000));
  EXPECT_EQ(decode_audio_segment(file, 38, std::nullopt), slice(608000, 640000));
  EXPECT_THAT([&] { decode_audio_segment(file, 41, 1); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("past its end")));
  EXPECT_THROW(decode_audio_segment(file, -1, 1), std::runtime_error);
}

TEST(DecodeSegment, SeeksInCompressedFiles) {
  WS_REQUIRE_SPEECH();
  for (const char* name :
       {"containers/13697_11991_000000.opus", "LibriSpeech/dev-clean/1673/143396/1673-143396-0000.flac"}) {
    const std::vector<float> whole = decode_audio(test::speech_dir() / name);
    EXPECT_THAT(decode_audio_segment(test::speech_dir() / name, 12, 1),
                testing::Pointwise(testing::FloatNear(1e-3F), std::span(whole).subspan(192000, 16000)))
        << name;
  }
}

}  // namespace
}  // namespace ws
