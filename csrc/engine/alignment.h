// What the alignment heads attended to in a forced request, from which word times are made.
#pragma once

#include <cstdint>
#include <vector>

namespace ws {

// Holds the factors of the scores, which are far smaller than the scores themselves.
struct Alignment {
  int64_t heads = 0;   // those of WhisperConfig::alignment_heads
  int64_t tokens = 0;  // the prompt and every forced token, the last included
  int64_t frames = 0;
  std::vector<float> queries;  // [tokens][heads][kHeadSize]
  std::vector<float> keys;     // [frames][heads][kHeadSize]

  // [tokens][frames]: one head's cross-attention scores before the softmax. Row i is from the step that fed token i.
  std::vector<float> scores(int64_t head) const;
};

}  // namespace ws
