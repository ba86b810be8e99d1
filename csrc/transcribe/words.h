// Words and their times, by openai-whisper's rules, except that a word never spans two segments.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "csrc/transcribe/frames.h"
#include "whisper_static/transcript.h"

namespace ws {

struct TimedToken {
  std::string bytes;  // may be part of a character
  double start = 0;
  double end = 0;
  double probability = 0;
};

struct WordRules {
  bool unspaced = false;  // every token that completes a character ends a word
  std::string prepend_punctuations;
  std::string append_punctuations;
};

// Gives the segments of one window their words, whose texts add up to their own, and moves their edges to them.
// `tokens` has each segment's text tokens. `last_speech` is when the last word before the window ended.
void add_words(std::span<api::Segment> segments, const std::vector<std::vector<TimedToken>>& tokens,
               const WordRules& rules, double last_speech);

// The end of the last word, or without any, of the last segment. Needs a segment.
double end_of_speech(std::span<const api::Segment> segments);

}  // namespace ws
