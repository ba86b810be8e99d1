// What goes into a slot, and what comes out of it.
#pragma once

#include <vector>

#include "kernels/decoding.h"
#include "models/whisper_config.h"
#include "models/window.h"

namespace ws {

struct Request {
  int64_t id = 0;
  Window window;                // copied on admission
  std::vector<int32_t> prompt;  // may hold one kDetectLanguage, unless tokens are forced
  std::vector<int32_t> forced;  // if not empty, these are scored and nothing is generated
};

struct Result {
  int64_t id = 0;
  std::vector<int32_t> prompt;  // with the detected language
  std::vector<int32_t> tokens;  // without prompt or end token
  double log_prob = 0;          // summed over the tokens and the end token
  bool hit_limit = false;
  bool failed = false;  // the model computed NaN or infinity, so there are no tokens
};

// The state in which `tokens`, the prompt and any forced ones, start. Throws if the request does not suit the model.
Sequence first_state(const Request& request, const std::vector<int32_t>& tokens, const WhisperConfig& config,
                     int64_t max_length, int32_t slot);

// From a finished sequence and its rows of Sequences::tokens and Sequences::log_probs.
Result make_result(int64_t id, const Sequence& sequence, const int32_t* tokens, const float* log_probs,
                   int32_t end_token);

}  // namespace ws
