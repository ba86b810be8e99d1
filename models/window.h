// One window of audio, as the encoder takes it.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace ws {

// What fills a window after its audio.
enum class Padding {
  kSilence,       // transformers: zero samples, mirrored at the window's end
  kZeroFeatures,  // openai-whisper: features of 0 after the audio's last whole hop
};

struct Window {
  std::span<const float> samples;  // 16 kHz, at most one window
  // The neighbouring samples of a longer recording, of which half an FFT is read. Without enough `before`, the
  // recording starts there and is mirrored; silence follows `after`.
  std::span<const float> before;
  std::span<const float> after;
  Padding padding = Padding::kSilence;
  // Features are clamped 8 below the larger of this and the window's own log10 maximum.
  float peak = std::numeric_limits<float>::lowest();
  // In place of all the above: a whole window's features, [2 * audio frames][mels].
  std::span<const float> features;
};

}  // namespace ws
