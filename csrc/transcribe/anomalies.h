// openai-whisper's hallucination_silence_threshold: odd words beside silence are taken for inventions.
#pragma once

#include "csrc/transcribe/segments.h"

namespace ws {

struct Surroundings {
  Frames window;           // its audio
  int64_t full_size = 0;   // of a window with its padding
  int64_t audio_end = 0;   // of the recording
  double last_speech = 0;  // when the last word before the window ended
};

// Drops such segments and all after them, and moves `split.resume` past the silence. The segments must have words.
void drop_anomalies(Segmentation& split, const Surroundings& around, double threshold);

}  // namespace ws
