// From a request to what its slot starts with.
#pragma once

#include <vector>

#include "csrc/engine/options.h"
#include "csrc/engine/request.h"
#include "kernels/search/state.h"

namespace ws {

// What the host remembers of a request until its result is made.
struct Ticket {
  int64_t id = 0;
  Sequence first_state = {};
  Rules rules;
  Dialect dialect = Dialect::kOpenAi;
  std::optional<float> length_penalty;
  int32_t hypotheses = 1;
  int64_t aligned_frames = 0;
  bool logits = false;
  bool keep = false;

  bool is_forced() const { return rules.forced_end > 0; }
  // As Rows::plain has it.
  bool is_plain() const;
};

struct Admission {
  Ticket ticket;
  std::vector<int32_t> tokens;
  std::vector<uint32_t> bans;  // [kBanSets][ban_words]
  std::vector<float> draws;    // [beams][columns of Sequences], for sampling
};

// Throws std::invalid_argument if an engine with these options cannot take the request. Its window is not looked at.
void check_request(const Request& request, const WhisperConfig& config, const EngineOptions& options);

// Throws likewise.
Admission prepare_admission(const Request& request, const WhisperConfig& config, const EngineOptions& options,
                            int32_t slot);

}  // namespace ws
