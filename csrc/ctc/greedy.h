// Greedy CTC decoding. Words and their frames are those of transformers' tokenizer, but for a word that lasts for
// seconds, or is in a script without spaces: that comes in parts.
#pragma once

#include "csrc/ctc/alphabet.h"
#include "csrc/ctc/word_finder.h"

namespace ws::ctc {

class Greedy : public WordFinder {
 public:
  // `alphabet` must outlive it.
  Greedy(const Alphabet& alphabet, int64_t longest_word_frames)
      : alphabet_(alphabet), longest_(longest_word_frames), last_(alphabet.blank()) {}

  void add(Logits logits) override;
  void finish() override { close_word(); }

 private:
  void add_letter(int32_t token);
  void close_word();

  const Alphabet& alphabet_;
  int64_t longest_;
  int64_t frame_ = 0;
  int32_t last_;
  bool after_space_ = true;
  bool after_lone_letter_ = false;
  TimedWord word_;
  int64_t letter_frames_ = 0;
};

}  // namespace ws::ctc
