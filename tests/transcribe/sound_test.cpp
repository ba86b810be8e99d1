// What is decided from the samples alone: the mel peak, whether there may be speech, and where the pauses are.
#include <gtest/gtest.h>

#include <complex>

#include "csrc/transcribe/recording.h"
#include "csrc/transcribe/voice.h"
#include "models/mel_filters.h"
#include "tests/transcribe/sounds.h"

namespace ws::test {
namespace {

float peak_of(const Sound& sound, int64_t mels = 80, size_t piece = 1 << 20) {
  MelPeak peak(mels);
  for (size_t at = 0; at < sound.size(); at += piece) peak.add({&sound[at], std::min(piece, sound.size() - at)});
  return peak.finish();
}

// From the definition: every frame, by a plain Fourier sum.
double plain_peak(const Sound& sound, int64_t mels) {
  const at::Tensor bank = mel_filter_bank(mels);
  const float* weights = bank.data_ptr<float>();
  std::vector<std::complex<double>> turns(kFftSize);
  for (int n = 0; n < kFftSize; ++n) turns[n] = std::polar(1.0, 2 * std::numbers::pi * n / kFftSize);
  double peak = kMelFloor;
  for (int64_t first = -kFftSize / 2; first < std::ssize(sound); first += kHopSize) {
    std::vector<double> powers(mels);
    for (int bin = 0; bin < kFftBins; ++bin) {
      std::complex<double> sum;
      for (int n = 0; n < kFftSize && first + n < std::ssize(sound); ++n) {
        const size_t at = std::abs(first + n);
        if (at < sound.size()) sum += sound[at] * (0.5 - 0.5 * turns[n].real()) * turns[bin * n % kFftSize];
      }
      for (int64_t mel = 0; mel < mels; ++mel) powers[mel] += weights[mel * kFftBins + bin] * std::norm(sum);
    }
    peak = std::max(peak, std::ranges::max(powers));
  }
  return std::log10(peak);
}

TEST(MelPeak, EqualsTheMaximumOverAllFrames) {
  // The loudest frames are not those of the peak: noise spreads its energy, and a low tone does not.
  const Sound mixed = noise(0.05, 0.9F) + tone(80, 0.04, 16000, 0.3) + tone(7000, 0.03);
  for (const Sound& sound : {Sound(), Sound{0.5F}, tone(300, 0.01), noise(0.025, 0.1F), mixed}) {
    for (const int64_t mels : {80, 128}) {
      const double expected = plain_peak(sound, mels);
      for (const size_t piece : {7, 200, 100000}) EXPECT_NEAR(peak_of(sound, mels, piece), expected, 1e-4);
    }
  }
}

bool passes(const Sound& sound) { return may_hold_speech(sound, peak_of(sound)); }

Sound mixed(Sound sound, const Sound& other) {
  for (size_t i = 0; i < sound.size(); ++i) sound[i] += other[i];
  return sound;
}

TEST(Voice, IsNotFoundInSilenceOrSteadyNoise) {
  for (const double seconds : {0.0, 0.01, 0.5, 30.0}) EXPECT_FALSE(passes(silence(seconds))) << seconds;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    for (const float rumble : {0.0F, 0.9F, 0.99F}) EXPECT_FALSE(passes(noise(30, 0.02F, rumble, seed))) << rumble;
  }
  EXPECT_FALSE(passes(noise(30, 3e-5F)));
  EXPECT_FALSE(passes(mixed(tone(50, 10), noise(10, 0.001F))));
  EXPECT_FALSE(passes(tone(440, 10)));
  EXPECT_FALSE(passes(silence(1) + noise(10, 0.1F)));
  EXPECT_FALSE(passes(noise(5, 0.1F) + silence(10)));
}

TEST(Voice, IsFoundWhenQuietNoisyBriefOrCutByAnEdge) {
  const Sound speech = demo_speech(8, 8);
  Sound quiet = speech;
  for (float& sample : quiet) sample *= 0.002F;
  EXPECT_TRUE(passes(quiet));
  EXPECT_TRUE(passes(mixed(speech, noise(5, 0.4F))));
  for (int64_t at = 8000; at < 48000; at += 4000) {
    const Sound scrap(speech.begin() + at, speech.begin() + at + 4000);
    EXPECT_TRUE(passes(scrap)) << at;
    EXPECT_TRUE(passes(scrap + silence(5))) << at;
    EXPECT_TRUE(passes(silence(5) + scrap)) << at;
  }
}

TEST(Voice, IsFoundInEveryRealRecording) {
  WS_REQUIRE_SPEECH();
  int seen = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(speech_dir() / "common_voice")) {
    if (entry.path().extension() != ".mp3" || seen++ % 5 != 0) continue;
    EXPECT_TRUE(passes(decode_audio(entry.path()))) << entry.path();
  }
  EXPECT_GT(seen, 400);
}

int64_t first_cut(Sound sound) {
  Recording recording(api::Samples{std::move(sound)}, 80);
  while (!recording.is_scanned()) recording.scan();
  return recording.excerpt({0, std::min<int64_t>(3000, recording.frames())})
      .end_at_pause({0, recording.frames()}, 3000);
}

TEST(Pauses, TakeTheCutFromShorterGaps) {
  const int64_t cut = first_cut(babble(23) + silence(0.5) + babble(4) + silence(0.1) + babble(20));
  EXPECT_GE(cut, 2300);
  EXPECT_LE(cut, 2350);
}

TEST(Pauses, LeaveNoScrapAndCutNothingThatFits) {
  EXPECT_EQ(first_cut(babble(30)), 3000);
  EXPECT_LE(first_cut(babble(29) + silence(0.6) + babble(1)), 3060 - 300);
}

}  // namespace
}  // namespace ws::test
