#include "csrc/plan/speech.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "csrc/audio/decode.h"
#include "csrc/datasets/demo.h"
#include "models/whisper_config.h"

namespace ws {
namespace {

struct Recipe {
  std::vector<std::string> files;
  double seconds;  // at most
  double snr;      // 0: clean
  float gain;
};

}  // namespace

void add_noise(std::vector<float>& samples, double snr, unsigned seed) {
  const double power = std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0) /
                       static_cast<double>(std::max<size_t>(samples.size(), 1));
  // Uniform noise from the generator's own bits: the standard's distributions differ between libraries.
  const double reach = std::sqrt(3 * power / std::pow(10, snr / 10));
  std::mt19937 random(seed);
  for (float& sample : samples) sample += static_cast<float>(reach * (std::ldexp(random(), -31) - 1));
}

// Each kind of padding gets every other clip.
Speech built_in_speech() {
  const Recipe recipes[] = {
      {{"01"}, 30, 5, 1},      {{"02"}, 30, 5, 1},      {{"03"}, 30, 0, 1},           {{"04"}, 30, 0, 1},
      {{"05"}, 1.6, 15, 0.3F}, {{"06"}, 1.6, 15, 0.3F}, {{"07", "08"}, 30, 10, 0.1F}, {{"09", "10"}, 30, 10, 0.1F},
      {{"11"}, 30, 0, 0.03F},  {{"12"}, 30, 0, 0.03F},  {{"15"}, 30, 2, 0.5F},        {{"14"}, 30, 2, 0.5F},
  };
  Speech speech;
  for (const Recipe& recipe : recipes) {
    std::vector<float>& samples = speech.emplace_back();
    for (const std::string& file : recipe.files) {
      const auto embedded = std::ranges::find(datasets::demo_files(), file + ".opus", &datasets::EmbeddedFile::name);
      const std::vector<float> part = decode_audio(std::as_bytes(std::span(embedded->bytes)), embedded->name);
      samples.insert(samples.end(), part.begin(), part.end());
    }
    samples.resize(std::min(samples.size(), static_cast<size_t>(recipe.seconds * kWhisperSampleRate)));
    if (recipe.snr != 0) add_noise(samples, recipe.snr, speech.size());
    for (float& sample : samples) sample *= recipe.gain;
  }
  return speech;
}

}  // namespace ws
