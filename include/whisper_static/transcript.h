// What comes back. Text is valid UTF-8. Times are seconds, with 0 <= start <= end <= duration.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace whisper_static {

struct Word {
  std::string word;  // with the space before it
  double start = 0;
  double end = 0;
  double probability = 0;

  bool operator==(const Word&) const = default;
};

// The fields of openai-whisper's segments. As there, one that has no length or no text is kept, and emptied.
struct Segment {
  int64_t id = 0;
  int64_t seek = 0;  // where its window starts, in hundredths of a second
  double start = 0;
  double end = 0;
  std::string text;             // with the space before it
  std::vector<int32_t> tokens;  // with timestamp tokens
  double temperature = 0;       // this and the next three describe its window
  double avg_logprob = 0;
  double compression_ratio = 0;
  double no_speech_prob = 0;
  std::vector<Word> words;  // with word_timestamps

  bool operator==(const Segment&) const = default;
};

// An entry of an n-best list.
struct Hypothesis {
  std::string text;
  std::vector<int32_t> tokens;  // a row of transformers' `sequences`: with the prompt and any end token, not padded
  double score = 0;             // its `sequences_scores`
  // With output_logits: [tokens after the prompt][vocabulary], before any rule has changed them.
  std::vector<float> logits;

  bool operator==(const Hypothesis&) const = default;
};

struct Transcript {
  std::string text;
  std::string language;                        // a code; empty if it was to be detected and nothing was decoded
  std::optional<double> language_probability;  // if it was detected
  double duration = 0;
  std::vector<Segment> segments;
  std::vector<Hypothesis> hypotheses;  // with GenerateOptions, for audio of one window: the best first

  bool operator==(const Transcript&) const = default;
};

class Error : public std::runtime_error {
 public:
  enum class Kind {
    kBadOptions,
    kBadAudio,
    kTooLong,  // for Item::max_duration
    kCancelled,
    kFailed,  // the model, the machine or a callback
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct Result {
  Transcript transcript;  // after an error, the segments that were finished before it
  std::optional<Error> error;
};

}  // namespace whisper_static
