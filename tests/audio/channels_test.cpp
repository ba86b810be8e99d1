#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "csrc/audio/reader.h"
#include "tests/audio/wav.h"

namespace ws {
namespace {

using test::tone;
using testing::FloatNear;
using testing::Pointwise;
using Samples = std::vector<float>;

std::string wav_of(const std::vector<Samples>& channels, uint32_t rate = 16000) {
  Samples interleaved;
  for (size_t i = 0; i < channels.front().size(); ++i) {
    for (const Samples& channel : channels) interleaved.push_back(channel[i]);
  }
  return test::wav(interleaved, rate, channels.size());
}

Samples read(const std::string& file, std::optional<int> channel = std::nullopt) {
  Samples samples(10 * 16000);
  samples.resize(AudioReader(std::as_bytes(std::span(file)), "clip", channel).read(samples));
  return samples;
}

double power(std::span<const float> samples) {
  return std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0) / static_cast<double>(samples.size());
}

TEST(Channels, OneCanBePicked) {
  for (const uint32_t rate : {16000, 44100}) {
    for (const int count : {1, 2, 6}) {
      std::vector<Samples> channels(count);
      for (int i = 0; i < count; ++i) channels[i] = tone(200 * (i + 1), 0.2, static_cast<int>(rate));
      const std::string file = wav_of(channels, rate);
      EXPECT_EQ(AudioReader(std::as_bytes(std::span(file)), "clip").channels(), count);
      for (int i = 0; i < count; ++i) EXPECT_EQ(read(file, i), read(test::wav(channels[i], rate))) << count << i;
    }
  }
}

TEST(Channels, AMissingOneIsNamed) {
  const std::string file = wav_of({tone(440, 0.1), tone(440, 0.1)});
  EXPECT_THAT([&] { read(file, 2); }, testing::ThrowsMessage<std::runtime_error>(
                                          testing::HasSubstr("from clip: it has no channel 2, only 0 to 1")));
}

TEST(Channels, StereoThatCancelsKeepsItsSound) {
  const Samples left = tone(440, 1);
  EXPECT_THAT(read(wav_of({left, tone(440, 1, 16000, -0.5)})), Pointwise(FloatNear(1e-6F), left));
  EXPECT_THAT(read(wav_of({left, tone(440, 1, 16000, -0.4)})), Pointwise(FloatNear(1e-6F), tone(440, 1, 16000, 0.45)));
}

TEST(Channels, SharedHumDoesNotHideThatStereoCancels) {
  const Samples voice = tone(440, 1, 16000, 0.04);
  Samples left = tone(50, 1, 16000, 0.02);
  Samples right = left;
  for (size_t i = 0; i < voice.size(); ++i) {
    left[i] += 0.03F + voice[i];
    right[i] += 0.03F - voice[i];
  }
  EXPECT_THAT(read(wav_of({left, right})), Pointwise(FloatNear(1e-6F), voice));
}

TEST(Channels, PolarityMayChangeWithinAFile) {
  const Samples left = tone(440, 9);
  Samples right = left;
  for (int i = 3 * 16000; i < 6 * 16000; ++i) right[i] = -right[i];
  const Samples mixed = read(wav_of({left, right}));
  for (const size_t second : {2, 5, 8}) {
    EXPECT_NEAR(power(std::span(mixed).subspan(second * 16000, 16000)), 0.125, 0.001) << second;
  }
}

TEST(Channels, OrdinaryStereoIsAlwaysTheMean) {
  std::mt19937 random(4);
  std::normal_distribution<float> noise(0, 0.1F);
  for (const float shared : {1.0F, 0.0F, -0.5F}) {
    Samples left;
    Samples right;
    Samples mean;
    for (int i = 0; i < 32000; ++i) {
      left.push_back(noise(random));
      right.push_back(shared * left.back() + noise(random));
      mean.push_back((left.back() + right.back()) / 2);
    }
    EXPECT_THAT(read(wav_of({left, right})), Pointwise(FloatNear(1e-6F), mean)) << shared;
  }
}

TEST(Channels, TheShortestFilesAreRead) {
  for (const size_t count : {0, 1, 160, 399}) {
    const Samples samples(count, 0.25F);
    EXPECT_EQ(read(test::wav(samples)), samples);
    EXPECT_EQ(read(wav_of({samples, samples})), samples);
    EXPECT_NEAR(static_cast<double>(read(wav_of({samples, samples}, 48000)).size()), count / 3.0, 1) << count;
  }
}

}  // namespace
}  // namespace ws
