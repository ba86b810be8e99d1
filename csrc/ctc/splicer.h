// Joins the frames of overlapping windows into one run.
//
// Two windows put the same letter a frame or two apart, so a seam at a fixed place would drop or double it. Each seam
// therefore goes where both windows are at the same point of the text, and if possible between two words.
#pragma once

#include "csrc/ctc/alphabet.h"
#include "csrc/ctc/word_finder.h"

namespace ws::ctc {

class Splicer {
 public:
  // `alphabet` must outlive it.
  explicit Splicer(const Alphabet& alphabet) : alphabet_(alphabet) {}

  // `window` is [frames][alphabet size]. The next one starts with its last `shared` frames, which are held back until
  // then. All frames before those go to `finder`.
  void add(std::span<const float> window, int64_t shared, WordFinder& finder);

 private:
  int64_t best_seam(std::span<const float> later) const;

  const Alphabet& alphabet_;
  std::vector<float> held_;
};

}  // namespace ws::ctc
