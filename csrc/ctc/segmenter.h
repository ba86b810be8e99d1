// Groups words into segments that suit subtitles: cut at pauses, and short enough to be read.
#pragma once

#include <deque>

#include "csrc/ctc/word_finder.h"
#include "whisper_static/transcript.h"

namespace ws::ctc {

class Segmenter {
 public:
  // Only a single word may exceed these.
  static constexpr double kMostSeconds = 7;
  static constexpr int kMostCharacters = 84;  // two lines

  // Frame f starts at sample `origin + f * hop`.
  Segmenter(int64_t origin, int64_t hop, int sample_rate) : origin_(origin), hop_(hop), rate_(sample_rate) {}

  void add(TimedWord word);
  // After the last word.
  void finish() { cut(pending_.size()); }

  // Finished, for the owner to take. They have times, text, tokens, avg_logprob and words.
  std::vector<whisper_static::Segment> segments;

 private:
  double seconds(int64_t frame) const { return static_cast<double>(origin_ + frame * hop_) / rate_; }
  double pause_before(size_t index) const;
  bool is_too_long() const;
  size_t best_cut() const;
  void cut(size_t count);

  int64_t origin_;
  int64_t hop_;
  int rate_;
  std::deque<TimedWord> pending_;
};

}  // namespace ws::ctc
