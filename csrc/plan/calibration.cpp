// Apart from speech.cpp, so that a program which reads no data sets does not link their libraries.
#include <algorithm>

#include "csrc/datasets/dataset.h"
#include "csrc/plan/speech.h"
#include "models/whisper_config.h"

namespace ws {

Speech calibration_speech(const Dataset& dataset) {
  constexpr size_t kMostSamples = size_t{30} * kWhisperSampleRate;
  Speech speech;
  for (const Clip& clip : dataset.spread(kMostCalibrationClips)) {
    const std::vector<float> samples = load_samples(clip);
    speech.emplace_back(samples.data(), samples.data() + std::min(samples.size(), kMostSamples));
  }
  return speech;
}

}  // namespace ws
