// The data sets and the scoring of whisper_static_eval, for programs that share out the decoding themselves.
#pragma once

#include <cstdint>
#include <memory>

#include "whisper_static/dataset.h"
#include "whisper_static/transcriber.h"

namespace whisper_static {

// One pass over a data set, for one thread at a time.
class DatasetReader {
 public:
  // Checks every row, but opens no audio. Without `references`, an audio file or a folder of them will do as well.
  // Throws std::runtime_error, as next() may.
  explicit DatasetReader(const DatasetOptions& options, bool references = true);
  ~DatasetReader();

  int64_t size() const;
  const std::vector<std::string>& notes() const;  // choices made for the user, such as which table was taken
  std::optional<int> max_length() const;          // for EvaluateOptions, if the data set has a usual one

  // Its locale is the data set's if that has one, and a code if Whisper knows the language.
  std::optional<Clip> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Add those of the clips to get a data set's.
struct Score {
  int64_t word_errors = 0;
  int64_t reference_words = 0;
  int64_t character_errors = 0;
  int64_t reference_characters = 0;

  Score& operator+=(const Score& other);
  bool operator==(const Score&) const = default;

  double wer() const;  // in percent
  double cer() const;
};

// Counts errors after normalisation. Threads may share it.
class Scorer {
 public:
  // `normalizer` is as in --normalizer. English spellings come from the checkpoint. Throws std::runtime_error.
  explicit Scorer(const Transcriber& model, const std::string& normalizer = "auto", Task task = Task::kTranscribe);
  ~Scorer();

  // `language` is the code of the spoken one, or empty.
  Score score(const std::string& reference, const std::string& transcript, const std::string& language) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace whisper_static
