// Forced alignment: times the words of a text that is known. They all come at the end.
//
// A word that cannot be spelled, or was not heard, has a probability of 0. A run of those shares out what the model
// heard between their neighbours.
#pragma once

#include "csrc/ctc/spelling.h"
#include "csrc/ctc/trellis.h"
#include "csrc/ctc/word_finder.h"

namespace ws::ctc {

// Failures are whisper_static::Error, of the kind kBadOptions.
class Aligner : public WordFinder {
 public:
  // For a recording of that many frames. `text` and `alphabet` must outlive it. Throws if the text is too long for it.
  Aligner(std::span<const SpelledWord> text, const Alphabet& alphabet, int64_t frames, double frame_seconds);

  void add(Logits logits) override;
  // Throws if the audio says something else.
  void finish() override;

 private:
  int64_t place_heard_words();
  void share_out(size_t first, size_t last);

  std::span<const SpelledWord> text_;
  const Alphabet& alphabet_;
  double frame_seconds_;
  int64_t tokens_ = 0;
  Trellis trellis_;
  Trellis::Frame frame_;
  std::vector<float> best_probabilities_;  // by frame
  std::vector<bool> has_letter_;
};

}  // namespace ws::ctc
