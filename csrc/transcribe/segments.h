// From the tokens of a window to segments.
#pragma once

#include <span>
#include <vector>

#include "csrc/transcribe/frames.h"
#include "whisper_static/transcript.h"

namespace ws {

struct Segmentation {
  std::vector<api::Segment> segments;  // with seek, times and tokens
  std::vector<int32_t> unfinished;     // the tokens after them, of a segment that runs past the window
  bool closed = false;                 // the model ended with a lone timestamp: it heard nothing more
  int64_t resume = 0;                  // the frame at which the next window starts; always after this one's start
};

// By openai-whisper's rules: two timestamps in a row part segments, and tokens without such a pair are one segment.
Segmentation split_segments(std::span<const int32_t> tokens, int32_t first_timestamp, Frames window);

// `tokens` up to the end of the first turn of the loop in which they end. Timestamps, which keep rising, are ignored.
std::vector<int32_t> without_loop(std::span<const int32_t> tokens, int32_t first_timestamp);

// Brings a segment's times and its words' into order, within 0 and `latest`.
void clamp_times(api::Segment& segment, double latest);

}  // namespace ws
