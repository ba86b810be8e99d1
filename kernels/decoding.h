// Sizes and small structs that every back end shares. No Torch.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define WS_HOST_DEVICE __host__ __device__
#else
#define WS_HOST_DEVICE
#endif

namespace ws {

inline constexpr int kHeadSize = 64;    // the same in every Whisper
inline constexpr int kPageFrames = 64;  // frames in a page of cross K/V
inline constexpr int kRotation = 128;   // side of the Hadamard blocks that precede quantisation
inline constexpr int kInt8Limit = 127;
inline constexpr int kFp8Limit = 448;
inline constexpr float kNormEpsilon = 1e-5F;

// What the search must know of the vocabulary. Text comes before the end token, and timestamps come last.
struct TokenIds {
  int32_t vocabulary = 0;
  int32_t end = 0;
  int32_t no_speech = 0;
  int32_t first_timestamp = 0;
};

// How one window of audio becomes log-mel features.
struct MelWindow {
  float sounding_frames;  // later frames hold only zeros, so their spectrum need not be computed
  float kept_frames;      // later frames get `pad_value`
  float peak;             // features are clamped 8 below the larger of this and the window's own log10 maximum
  float pad_value;
};

inline constexpr int kMelWindowFields = sizeof(MelWindow) / sizeof(float);
inline constexpr int kFftSize = 400;
inline constexpr int kFftBins = kFftSize / 2 + 1;
inline constexpr int kHopSize = 160;
inline constexpr float kMelFloor = 1e-10F;
inline constexpr float kMelRange = 8;

}  // namespace ws
