// Turns the frames of a recording, one after another, into timed words.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ws::ctc {

// Of one frame, by token.
using Logits = std::span<const float>;

inline int32_t best_token(Logits logits) {
  return static_cast<int32_t>(std::ranges::max_element(logits) - logits.begin());
}

inline float probability(Logits logits, int32_t token) {
  float total = 0;
  for (const float logit : logits) total += std::exp(logit - logits[token]);
  return 1 / total;
}

struct TimedWord {
  std::string text;   // with the space before it, if it has one
  int64_t begin = 0;  // frames
  int64_t end = 0;
  std::vector<int32_t> tokens;
  double probability = 0;  // the mean over its letters
  bool ends_line = false;  // of a text that was given
};

class WordFinder {
 public:
  virtual ~WordFinder() = default;

  virtual void add(Logits logits) = 0;
  // After the last frame.
  virtual void finish() = 0;

  std::vector<TimedWord> words;  // finished, for the owner to take
};

}  // namespace ws::ctc
