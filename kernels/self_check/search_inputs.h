// Slots with requests of every kind, for comparing the search ops with their twins.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>

#include "kernels/search/sequences.h"
#include "kernels/search/state.h"
#include "kernels/self_check/inputs.h"

namespace ws::check {

template <class T>
void put_structs(const at::Tensor& target, std::vector<T> structs) {
  target.copy_(at::from_blob(structs.data(), target.sizes(), at::kInt));
}

// The last 33 tokens are the end token, 4 languages, 3 other special ones and 25 timestamps.
constexpr TokenIds small_vocabulary(int32_t size) { return {size, size - 33, size - 27, size - 25}; }

// Without bans, and with zeros for tokens. `first_states` and `rules` have an entry for each slot.
inline Sequences make_search(const Ops& ops, const std::vector<Sequence>& first_states, const std::vector<Rules>& rules,
                             int beams, int columns, const TokenIds& ids) {
  const int64_t slots = std::ssize(rules);
  Sequences all =
      make_sequences(ops.device(), slots, beams, columns, ids, {ids.end + 1, ids.end + 2, ids.end + 3, ids.end + 4});
  put_structs(all.state.slice(0, 0, slots * beams, beams), first_states);
  put_structs(all.rules, rules);
  put_structs(all.finished, std::vector<Finished>(slots * kMaxFinished));
  return all;
}

// Random tokens, draws and bans. With `plain`, requests keep to Rows::plain.
inline Sequences mixed_search(const Ops& ops, int slots, int beams, int columns, const TokenIds& ids,
                              const at::Generator& generator, bool plain = false) {
  const int limit = columns - 1;
  const int fewer = std::max(beams - 1, 1);
  const auto method = [](Method wanted, int width) { return width > 1 ? wanted : Method::kGreedy; };
  const std::pair<Sequence, Rules> kinds[] = {
      {{0, 1, 4, limit}, {.language_index = 1}},
      {{0, limit, 2, limit}, {.forced_end = limit}},
      {{3, 4, 4, columns}, {}},
      {},
      {{0, 3, 5, limit, 0, 3},
       {.language_index = 3,
        .timestamps = 1,
        .initial_timestamps = 9,
        .stop_loops = 1,
        .method = method(Method::kOpenAiBeams, beams),
        .beams = beams,
        .finished = 2 * beams}},
      {{0, 4, 4, limit, 0, 2}, {.min_length = 7, .timestamps = 1, .initial_timestamps = 3, .repetition_penalty = 1.5F}},
      {{0, 2, 2, limit - 1},
       {.min_length = 4,
        .stop_loops = 1,
        .method = method(Method::kTransformersBeams, fewer),
        .beams = fewer,
        .finished = fewer,
        .repetition_penalty = 1.3F,
        .length_penalty = 0.6F}},
      {{0, 1, 1, limit, 0, 1},
       {.timestamps = 1,
        .initial_timestamps = 9,
        .stop_loops = 1,
        .method = Method::kSampling,
        .beams = beams,
        .inverse_temperature = 1.25F}},
      {{0, 6, 3, 6, 0, 1}, {.forced_end = 6, .among_text = 1}},
      {{0, 2, 2, limit},
       {.timestamps = 1,
        .initial_timestamps = 1,
        .method = method(Method::kOpenAiBeams, beams),
        .beams = beams,
        .finished = 1,
        .repetition_penalty = 0.8F}},
  };
  std::vector<Sequence> states;
  std::vector<Rules> rules;
  for (int slot = 0; slot < slots; ++slot) {
    const auto& [state, rule] = kinds[slot % (plain ? 4 : std::size(kinds))];
    states.emplace_back(state).audio = slot;
    rules.push_back(rule);
  }
  Sequences all = make_search(ops, states, rules, beams, columns, ids);
  all.tokens.copy_(at::randint(ids.vocabulary, all.tokens.sizes(), generator, at::kInt));
  all.draws.copy_(at::rand(all.draws.sizes(), generator));
  // The last two words, which hold the special tokens, stay open.
  const at::Tensor bans = all.bans.slice(2, 0, -2);
  bans.copy_(at::randint(INT32_MAX, bans.sizes(), generator, at::kInt));
  return all;
}

// Rows for plan_rows to fill, which hold no right value beforehand.
inline Rows unplanned_rows(const Ops& ops, int bucket, int depth) {
  const auto junk = [&](int size) { return on(ops, at::full({size}, 99, at::kInt)); };
  return {junk(bucket), junk(bucket), junk(bucket), junk(bucket), junk(1), junk(bucket), junk(1), depth};
}

// What twins must agree on exactly, and what only up to rounding.
inline at::Tensor integers_of(const Rows& rows) {
  return at::cat({rows.slot, rows.audio, rows.position, rows.token, rows.count, rows.logit_row, rows.logit_count})
      .cpu();
}

inline at::Tensor integers_of(const Sequences& all) {
  const at::Tensor state = all.state.slice(1, 0, offsetof(Sequence, log_prob) / sizeof(int32_t));
  return at::cat({state.flatten(), all.tokens.flatten(), all.parents.flatten(), all.origins.flatten(),
                  all.finished.slice(2, 1, -1).flatten()})
      .cpu();
}

inline at::Tensor floats_of(const Sequences& all) {
  const at::Tensor state = all.state.view(at::kFloat).slice(1, offsetof(Sequence, log_prob) / sizeof(float));
  const at::Tensor finished = all.finished.view(at::kFloat).slice(2, 0, kFields<Finished>, kFields<Finished> - 1);
  return at::cat({state.flatten(), all.log_probs.flatten(), all.language_logits.flatten(), finished.flatten()})
      .nan_to_num(2, 3, 1)
      .cpu();
}

}  // namespace ws::check
