// From the search's tensors to the pointers that its rules take. All are dense.
#pragma once

#include "kernels/operands.h"
#include "kernels/search/state.h"

namespace ws {

// Null for an undefined tensor.
template <class T = int32_t>
T* elements(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  TORCH_CHECK(tensor.is_contiguous() && tensor.element_size() == sizeof(int32_t),
              "the search needs dense arrays of 32-bit elements");
  return static_cast<T*>(tensor.data_ptr());
}

inline RowArrays arrays(const Rows& rows) {
  return {.slot = elements(rows.slot),
          .audio = elements(rows.audio),
          .position = elements(rows.position),
          .token = elements(rows.token),
          .count = elements(rows.count),
          .logit_row = elements(rows.logit_row),
          .logit_count = elements(rows.logit_count),
          .bucket = static_cast<int>(rows.slot.size(0)),
          .logit_bucket = static_cast<int>(rows.logit_row.numel()),
          .depth = static_cast<int>(rows.depth)};
}

inline SequenceArrays arrays(const Sequences& sequences) {
  return {.state = elements<Sequence>(sequences.state),
          .tokens = elements(sequences.tokens),
          .log_probs = elements<float>(sequences.log_probs),
          .parents = elements(sequences.parents),
          .origins = elements(sequences.origins),
          .draws = elements<float>(sequences.draws),
          .candidates = elements<Candidate>(sequences.candidates),
          .rules = elements<Rules>(sequences.rules),
          .bans = elements<uint32_t>(sequences.bans),
          .finished = elements<Finished>(sequences.finished),
          .language_logits = elements<float>(sequences.language_logits),
          .languages = elements(sequences.languages),
          .language_count = static_cast<int>(sequences.languages.size(0)),
          .sequences = static_cast<int>(sequences.state.size(0)),
          .beams = static_cast<int>(sequences.beams()),
          .columns = static_cast<int>(sequences.tokens.size(1)),
          .ids = sequences.ids};
}

}  // namespace ws
