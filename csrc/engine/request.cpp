#include "csrc/engine/request.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace ws {

Sequence first_state(const Request& request, const std::vector<int32_t>& tokens, const WhisperConfig& config,
                     int64_t max_length, int32_t slot) {
  const auto require = [](bool holds, const char* fault) {
    if (!holds) throw std::invalid_argument(fault);
  };
  const bool forced = !request.forced.empty();
  const auto length = static_cast<int32_t>(tokens.size());
  const auto known = static_cast<int32_t>(std::ranges::find(tokens, kDetectLanguage) - tokens.begin());
  require(!request.prompt.empty() && known > 0, "the prompt must start with a token");
  require(length + (forced ? 0 : 1) <= max_length, "the prompt and forced tokens do not fit the maximum length");
  for (int32_t i = 0; i < length; ++i) {
    require((tokens[i] >= 0 && tokens[i] < config.vocabulary) || (i == known && !forced),
            "a token is not in the vocabulary");
  }
  return {.position = 0,
          .known = known,
          .prompt_length = static_cast<int32_t>(request.prompt.size()),
          .limit = forced ? length : static_cast<int32_t>(max_length),
          .audio = slot};
}

Result make_result(int64_t id, const Sequence& sequence, const int32_t* tokens, const float* log_probs,
                   int32_t end_token) {
  const int32_t* first = tokens + sequence.prompt_length;
  const int32_t* end = tokens + sequence.known;
  Result result{.id = id, .prompt = {tokens, first}, .failed = true};
  if (end <= first) return result;  // it failed in choosing the language
  result.log_prob = std::accumulate(log_probs + sequence.prompt_length, log_probs + sequence.known, 0.0);
  result.failed = !std::isfinite(result.log_prob);
  if (result.failed) return result;
  result.hit_limit = end[-1] != end_token;
  result.tokens.assign(first, result.hit_limit ? end : end - 1);
  return result;
}

}  // namespace ws
