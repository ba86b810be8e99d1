// Groups timed words into subtitles and their lines, where openai-whisper would.
#pragma once

#include <string>
#include <vector>

#include "csrc/output/writer.h"

namespace ws::output {

// A word that starts a line has lost its spaces, and one that starts a further line begins with '\n'.
using Cue = std::vector<whisper_static::Word>;

class CueCutter {
 public:
  explicit CueCutter(const WriterOptions& options);

  // The cues that this segment's words complete.
  std::vector<Cue> add(const std::vector<whisper_static::Word>& words);

  // What is left after the last segment. May be empty.
  const Cue& rest() const { return cue_; }

 private:
  WriterOptions options_;
  bool spans_segments_;  // only with both a width and a line count
  Cue cue_;
  int lines_ = 1;
  int columns_ = 0;
};

}  // namespace ws::output
