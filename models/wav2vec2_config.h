// What a wav2vec2 checkpoint with a CTC head says about itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace ws {

struct Wav2Vec2Config {
  struct Convolution {
    int64_t channels = 0;  // of its output
    int64_t taps = 0;
    int64_t stride = 0;

    // Of an input that long, without padding.
    int64_t frames(int64_t length) const { return length < taps ? 0 : (length - taps) / stride + 1; }
  };

  std::vector<Convolution> convolutions;
  bool convolution_bias = false;
  bool group_norm = true;  // over time, after the first convolution; otherwise LayerNorm follows each one
  bool pre_norm = false;   // LayerNorm before each block of a layer, and not after it
  bool normalize = true;   // each clip's samples to a mean of 0 and a variance of 1
  int64_t position_taps = 0;
  int64_t position_groups = 0;
  int64_t width = 0;
  int64_t hidden = 0;
  int64_t layers = 0;
  int64_t vocabulary = 0;
  int32_t blank = 0;  // CTC's, which transformers calls the padding token

  // Frame f hears the frame_samples() from f * hop_samples(): 400 and 320 in the published models, at 16 kHz.
  int64_t hop_samples() const;
  int64_t frame_samples() const;
  // Of a clip; 0 if it is shorter than a frame.
  int64_t frames(int64_t samples) const;
  // What that many frames are made from: the samples, and then the length of each convolution's output.
  std::vector<int64_t> lengths(int64_t frames) const;

  // Reads config.json, and the feature extractor's settings where the folder has them. Throws, naming the setting, for
  // what is not supported.
  static Wav2Vec2Config load(const std::filesystem::path& folder);
};

}  // namespace ws
