// What the search keeps on the device. A slot has one request, with its Rules and a fixed run of sequences for its
// beams. Every field has 32 bits, so that an int32 tensor can hold these structs.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/decoding.h"

namespace ws {

inline constexpr int kMaxBeams = 32;
inline constexpr int kMaxFinished = 128;  // hypotheses that a beam search can wait for

// A loop is a run of tokens that comes this many times over, and fills at least this many places.
inline constexpr int kLoopCopies = 4;
inline constexpr int kLoopTokens = 48;

template <class T>
inline constexpr int kFields = sizeof(T) / sizeof(int32_t);

// All zeros is an idle sequence. A request starts with one, which feeds the prompt and then forks into the others.
//   decoding:        known = prompt_length, limit = max length
//   with detection:  known = the index of the language token, which is chosen like any other
//   teacher forcing: known = limit = the length of prompt and reference together
struct Sequence {
  int32_t position;  // the next token to feed, and so the number of entries in the KV cache
  int32_t known;     // the first `known` tokens are settled
  int32_t prompt_length;
  int32_t limit;            // the sequence ends at this length; the end token and a loop lower it
  int32_t audio;            // the audio slot that it attends to
  int32_t no_speech_index;  // the token in whose place the no-speech probability is taken, or 0
  int32_t last_timestamp;   // the token, or 0
  int32_t looped;
  float log_prob;  // of the chosen tokens; NaN if the model failed, and minus infinity for a beam without a hypothesis
  float no_speech_prob;

  // Tokens that wait to be fed. The last one never is, so a finished sequence has none.
  WS_HOST_DEVICE int32_t pending() const {
    const int32_t end = known < limit ? known : limit - 1;
    return end > position ? end - position : 0;
  }

  // Within a step: all is fed, and the next token is left to the choice among the slot's beams.
  WS_HOST_DEVICE bool awaits_token() const { return position == known && known < limit; }

  // The rest speak of the token at `index`, which the row at position `index - 1` predicts.
  WS_HOST_DEVICE bool needs_logits(int32_t index) const {
    return index == known || index >= prompt_length || index == no_speech_index;
  }

  WS_HOST_DEVICE void end_with(int32_t index) { limit = known = index + 1; }
};

enum class Method : int32_t { kGreedy, kSampling, kOpenAiBeams, kTransformersBeams };

// A slot has a set of banned tokens, a bit each, for each of these places.
enum BanSet : int32_t { kBansInText, kBansAtStart, kBansAsLanguage, kBanSets };
inline constexpr int kBanWordBits = 32;

WS_HOST_DEVICE constexpr int ban_words(int vocabulary) { return (vocabulary + kBanWordBits - 1) / kBanWordBits; }

// A request's options, which no step changes.
struct Rules {
  int32_t language_index = 0;  // the prompt's open place, or 0
  int32_t forced_end = 0;      // tokens after the prompt and before this index are given
  int32_t among_text = 0;
  int32_t min_length = 0;
  int32_t timestamps = 0;
  int32_t initial_timestamps = 0;  // how many may come first
  int32_t stop_loops = 0;
  Method method = Method::kGreedy;
  int32_t beams = 1;
  int32_t finished = 0;  // the length of a beam search's list
  float inverse_temperature = 1;
  float repetition_penalty = 1;
  float length_penalty = 0;

  WS_HOST_DEVICE bool searches_beams() const { return method >= Method::kOpenAiBeams; }

  // What a hypothesis of `length` new tokens competes with for the list of finished ones. transformers keeps the best;
  // openai-whisper keeps the first.
  WS_HOST_DEVICE float merit(float log_prob, int32_t length) const {
    const auto size = static_cast<float>(length);
    return method == Method::kTransformersBeams ? log_prob / powf(size, length_penalty) : -size;
  }
};

struct Candidate {
  int32_t token;
  float log_prob;
};

// A hypothesis that has left the beams: its last token, and the sequence that holds the one before.
struct Finished {
  float merit = -INFINITY;  // of an empty entry
  int32_t parent = 0;
  int32_t index = 0;
  Candidate last = {};
};

// The fields of Rows and Sequences in kernels/operands.h.
struct RowArrays {
  int32_t* slot;
  int32_t* audio;
  int32_t* position;
  int32_t* token;
  int32_t* count;
  int32_t* logit_row;
  int32_t* logit_count;
  int bucket;
  int logit_bucket;
  int depth;
};

struct SequenceArrays {
  Sequence* state;
  int32_t* tokens;
  float* log_probs;
  int32_t* parents;
  int32_t* origins;
  const float* draws;
  Candidate* candidates;
  const Rules* rules;
  const uint32_t* bans;
  Finished* finished;
  float* language_logits;
  const int32_t* languages;
  int language_count;
  int sequences;
  int beams;
  int columns;
  TokenIds ids;

  WS_HOST_DEVICE int64_t place(int sequence, int index) const { return int64_t{sequence} * columns + index; }
  WS_HOST_DEVICE Candidate* candidates_of(int sequence) const { return candidates + int64_t{sequence} * (beams + 1); }

  // A token that has been fed.
  WS_HOST_DEVICE int32_t history(int sequence, int index) const {
    return tokens[place(origins[place(sequence, index)], index)];
  }

  // Gives a pending token of a sequence its row.
  WS_HOST_DEVICE void feed(const RowArrays& rows, int row, int sequence, int position) const {
    rows.slot[row] = origins[place(sequence, position)] = sequence;
    rows.audio[row] = state[sequence].audio;
    rows.position[row] = position;
    rows.token[row] = tokens[place(sequence, position)];
  }

  // Takes a chosen token. A log-probability that is not a number ends the sequence, for the host to report.
  WS_HOST_DEVICE void accept(int sequence, int index, Candidate chosen) const {
    Sequence& own = state[sequence];
    const bool failed = !(chosen.log_prob < INFINITY);
    const bool is_language = index < own.prompt_length;
    tokens[place(sequence, index)] = chosen.token;
    log_probs[place(sequence, index)] = chosen.log_prob;
    own.known = is_language ? own.prompt_length : index + 1;
    if (failed || !is_language) own.log_prob += chosen.log_prob;
    if (chosen.token >= ids.first_timestamp) own.last_timestamp = chosen.token;
    if (failed || chosen.token == ids.end) own.end_with(index);
  }
};

// Rows for a sequence in a packed step: one for each live sequence, and the bucket's spare rows in slot order.
// `spare` is what earlier slots have left.
WS_HOST_DEVICE inline int32_t packed_rows(int32_t pending, int32_t spare) {
  const int32_t most = 1 + (spare > 0 ? spare : 0);
  return pending < most ? pending : most;
}

}  // namespace ws
