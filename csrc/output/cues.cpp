#include "csrc/output/cues.h"

#include <utility>

#include "csrc/output/plain_text.h"

namespace ws::output {
namespace {

constexpr int kNoLimit = 1000;
constexpr double kLongPauseSeconds = 3;  // between the starts of two words

}  // namespace

CueCutter::CueCutter(const WriterOptions& options)
    : options_(options), spans_segments_(options.max_line_width > 0 && options.max_line_count > 0) {
  if (options_.max_line_width == 0) options_.max_line_width = kNoLimit;
  if (options_.max_words_per_line == 0) options_.max_words_per_line = kNoLimit;
}

std::vector<Cue> CueCutter::add(const std::vector<whisper_static::Word>& words) {
  std::vector<Cue> complete;
  for (size_t i = 0; i < words.size(); ++i) {
    whisper_static::Word word = words[i];
    word.word = one_line(word.word);
    const bool must_cut = !cue_.empty() && (spans_segments_ ? word.start - cue_.back().start > kLongPauseSeconds
                                                            : i % options_.max_words_per_line == 0);
    const bool stays_on_line = !must_cut && columns_ > 0 && columns_ + length(word.word) <= options_.max_line_width;
    if (stays_on_line) {
      columns_ += length(word.word);
    } else {
      const bool is_full = !cue_.empty() && options_.max_line_count > 0 && lines_ >= options_.max_line_count;
      const bool line_is_used = columns_ > 0;
      word.word = strip(word.word);
      columns_ = length(word.word);
      if (must_cut || is_full) {
        complete.push_back(std::exchange(cue_, {}));
        lines_ = 1;
      } else if (line_is_used) {
        word.word.insert(0, "\n");
        ++lines_;
      }
    }
    cue_.push_back(std::move(word));
  }
  return complete;
}

}  // namespace ws::output
