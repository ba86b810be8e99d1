// What goes into a slot, and what comes out of it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "csrc/engine/alignment.h"
#include "models/whisper_config.h"
#include "models/window.h"

namespace ws {

// Whose definition of beam search, and of the length penalty, applies.
enum class Dialect {
  kOpenAi,        // ranks by log_prob / length, or with a penalty p by log_prob / ((5 + length) / 6)^p
  kTransformers,  // ranks by log_prob / (length with the end token)^p, where p is 1 unless given
};

// With the beam and the position, all that a random draw depends on.
struct DrawKey {
  uint64_t seed = 0;
  int64_t window = 0;
  int64_t attempt = 0;
};

inline constexpr double kMostRepetitionPenalty = 1000;  // and its inverse is the least

// How tokens are chosen. The defaults are greedy text under the checkpoint's rules.
struct Decoding {
  // Lengths count the prompt.
  int64_t min_length = 0;  // the end token is banned while the sequence is shorter
  // 0: the engine's. It may be one more than that, as the last token is never fed. The prompt's own length generates
  // nothing, which leaves language detection and the no-speech probability.
  int64_t max_length = 0;

  std::optional<std::vector<int32_t>> suppressed;  // in place of the checkpoint's
  bool suppress_blank = true;                      // the checkpoint's suppressed_at_start
  std::vector<int32_t> languages;                  // the tokens that kDetectLanguage may become; empty for all
  float repetition_penalty = 1;                    // as in transformers, so the prompt's tokens count too

  bool timestamps = false;  // openai-whisper's rules; the prompt should then lack <|notimestamps|>
  std::optional<int32_t> max_initial_timestamp = 50;  // in steps of 20 ms
  bool stop_loops = false;  // end once a run of tokens has repeated itself too often, timestamps aside

  float temperature = 0;
  DrawKey key;
  // At most EngineOptions::beams. At temperature 0, the width of the search, where 1 is greedy. Above it, the number
  // of independent samples (best_of).
  int32_t beams = 1;
  Dialect dialect = Dialect::kOpenAi;
  double patience = 1;  // openai-whisper's: the search ends with round(beams * patience) finished hypotheses
  std::optional<float> length_penalty;
  int32_t hypotheses = 1;  // how many to return, at most `beams`
};

// A slot that still holds the encoded window of a finished request.
enum class KeptWindow : int32_t {};

struct Request {
  int64_t id = 0;
  Window window;                // copied on admission
  std::vector<int32_t> prompt;  // may hold one kDetectLanguage, unless tokens are forced
  std::vector<int32_t> forced;  // if not empty, these are scored and nothing is generated
  Decoding decoding;

  bool no_speech = false;  // fill Result::no_speech_prob; the prompt must hold the start token
  // Forced text tokens are scored among text tokens alone, as openai-whisper's word probabilities are.
  bool among_text = false;
  // If not 0, fill Result::alignment over this many of the first encoder frames. Needs forced tokens and
  // EngineOptions::alignment.
  int64_t aligned_frames = 0;
  bool aligns_later = false;  // lets later requests for this window ask for that
  bool logits = false;  // fill Result::logits; needs forced tokens, and makes the host wait for each of their steps

  std::optional<KeptWindow> kept;  // in place of `window`
  bool keep = false;               // hold the slot and its window after this request, unless it fails
};

struct Hypothesis {
  std::vector<int32_t> tokens;   // without prompt or end token
  std::vector<float> log_probs;  // of each token, and then of the end token if there is one
  double log_prob = 0;           // their sum
  double score = 0;              // what it was ranked by
  bool hit_limit = false;        // it was cut off without an end token
  bool looped = false;           // and that by Decoding::stop_loops
};

// The best hypothesis, and what belongs to the whole request.
struct Result : Hypothesis {
  int64_t id = 0;
  std::vector<int32_t> prompt;         // with the detected language
  std::vector<Hypothesis> runners_up;  // the rest of Decoding::hypotheses, best first
  bool failed = false;                 // the model computed NaN or infinity, so there are no tokens
  float no_speech_prob = 0;
  // After detection: each language token that was allowed, with its probability among those.
  std::vector<std::pair<int32_t, float>> language_probs;
  Alignment alignment;
  std::optional<KeptWindow> kept;  // pass it to a further request, or to Engine::release()
  std::vector<float> logits;       // [forced tokens, or wav2vec2's frames][vocabulary]
};

}  // namespace ws
