// The structs of kernels/search/state.h as views of their tensors, with one entry for each struct.
#pragma once

#include "kernels/operands.h"
#include "kernels/reference/helpers.h"
#include "kernels/search/state.h"

namespace ws::reference {

inline at::Tensor int_field(const at::Tensor& structs, size_t offset) {
  return structs.select(-1, static_cast<int64_t>(offset / sizeof(int32_t)));
}

inline at::Tensor float_field(const at::Tensor& structs, size_t offset) {
  return int_field(structs.view(at::kFloat), offset);
}

struct SequenceFields {
  at::Tensor all;
  at::Tensor position = int_field(all, offsetof(Sequence, position));
  at::Tensor known = int_field(all, offsetof(Sequence, known));
  at::Tensor prompt_length = int_field(all, offsetof(Sequence, prompt_length));
  at::Tensor limit = int_field(all, offsetof(Sequence, limit));
  at::Tensor audio = int_field(all, offsetof(Sequence, audio));
  at::Tensor no_speech_index = int_field(all, offsetof(Sequence, no_speech_index));
  at::Tensor last_timestamp = int_field(all, offsetof(Sequence, last_timestamp));
  at::Tensor looped = int_field(all, offsetof(Sequence, looped));
  at::Tensor log_prob = float_field(all, offsetof(Sequence, log_prob));
  at::Tensor no_speech_prob = float_field(all, offsetof(Sequence, no_speech_prob));
};

struct RuleFields {
  at::Tensor all;
  at::Tensor language_index = int_field(all, offsetof(Rules, language_index));
  at::Tensor forced_end = int_field(all, offsetof(Rules, forced_end));
  at::Tensor among_text = int_field(all, offsetof(Rules, among_text));
  at::Tensor min_length = int_field(all, offsetof(Rules, min_length));
  at::Tensor timestamps = int_field(all, offsetof(Rules, timestamps));
  at::Tensor initial_timestamps = int_field(all, offsetof(Rules, initial_timestamps));
  at::Tensor stop_loops = int_field(all, offsetof(Rules, stop_loops));
  at::Tensor method = int_field(all, offsetof(Rules, method));
  at::Tensor beams = int_field(all, offsetof(Rules, beams));
  at::Tensor finished = int_field(all, offsetof(Rules, finished));
  at::Tensor inverse_temperature = float_field(all, offsetof(Rules, inverse_temperature));
  at::Tensor repetition_penalty = float_field(all, offsetof(Rules, repetition_penalty));
  at::Tensor length_penalty = float_field(all, offsetof(Rules, length_penalty));

  at::Tensor uses(Method wanted) const { return method == static_cast<int32_t>(wanted); }
};

// Takes `token` into the sequences `sequence` wherever `live`. `state` is a copy of their states before it.
void accept(const Sequences& sequences, const at::Tensor& sequence, const SequenceFields& state,
            const at::Tensor& index, const at::Tensor& token, const at::Tensor& log_prob, const at::Tensor& live);

// Moves on the slots whose sequences await a token, from their candidates.
void advance_beams(const Sequences& sequences);

}  // namespace ws::reference
