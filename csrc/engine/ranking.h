// From what a finished slot holds to its ranked hypotheses.
#pragma once

#include <span>

#include "csrc/engine/admission.h"

namespace ws {

// A slot's share of Sequences, on the host.
struct SlotContents {
  std::span<const Sequence> state;  // of the request's beams
  int64_t first_sequence;           // `parents` and `finished` count from the engine's first
  int64_t columns;
  const int32_t* tokens;
  const float* log_probs;
  const int32_t* parents;
  std::span<const Finished> finished;
  std::span<const float> language_logits;
};

// Without its alignment or kept window.
Result make_result(const Ticket& ticket, const SlotContents& slot, const SpecialTokens& special);

}  // namespace ws
