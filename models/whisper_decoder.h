// One decode step, from the sequences' pending tokens to their next ones.
#pragma once

#include <compare>
#include <functional>
#include <span>

#include "models/alignment_cache.h"
#include "models/kv_cache.h"

namespace ws {

struct StepShape {
  int64_t rows = 0;
  int64_t logit_rows = rows;
  int64_t depth = 0;         // Rows::depth
  int64_t cache_length = 0;  // 0 for a static cache
  bool plain = false;        // Rows::plain
  bool aligns = false;       // keeps the queries for word times
  auto operator<=>(const StepShape&) const = default;
};

class WhisperDecoder {
 public:
  WhisperDecoder(const Whisper& model, int64_t max_rows);

  // Launches a step.
  void step(const StepShape& shape, const Sequences& sequences, const SelfCache& self_cache,
            const std::vector<CrossKv>& cross_cache, const AlignmentCache& alignment = {}) const;

  // Those of the last step, which had this shape and must have finished. `logits` is valid if the token is forced.
  using SeeLogits = std::function<void(int32_t audio, int32_t position, std::span<const float> logits)>;
  void read_logits(const StepShape& shape, const SeeLogits& see) const;

 private:
  Rows rows_of(const StepShape& shape) const;

  const Whisper& model_;
  at::Tensor row_fields_;  // [the tensors of Rows, rows]
  Activations activations_;
  at::Tensor logit_inputs_;  // [rows, width] fp32
  at::Tensor logits_;        // [rows, vocabulary] fp32
};

// Idle slots, whose sequences can feed `max_length` tokens and choose one more.
Sequences make_sequences(const Whisper& model, int64_t slots, int64_t beams, int64_t max_length);

}  // namespace ws
