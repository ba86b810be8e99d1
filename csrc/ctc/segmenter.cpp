#include "csrc/ctc/segmenter.h"

#include <unicode/uchar.h>

#include "csrc/text/unicode.h"

namespace ws::ctc {
namespace {

// In seconds. Punctuation counts as that much more of a pause.
constexpr double kPause = 0.6;
constexpr double kSentenceEnd = 0.35;
constexpr double kClauseEnd = 0.15;
constexpr double kBalance = 0.3;  // what a cut in the middle has over one at either end
constexpr double kLeastProbability = 1e-4;

double pause_of_punctuation(const std::string& word) {
  const unicode::Text text = unicode::from_utf8(word);
  for (int32_t at = text.length() - 1; at >= 0 && u_isalnum(text.char32At(at)) == 0; --at) {
    if (u_hasBinaryProperty(text.char32At(at), UCHAR_S_TERM) != 0) return kSentenceEnd;
    if (u_hasBinaryProperty(text.char32At(at), UCHAR_TERMINAL_PUNCTUATION) != 0) return kClauseEnd;
  }
  return 0;
}

}  // namespace

void Segmenter::add(TimedWord word) {
  const bool ends_line = word.ends_line;
  pending_.push_back(std::move(word));
  if (pending_.size() > 1 && pause_before(pending_.size() - 1) >= kPause) cut(pending_.size() - 1);
  while (pending_.size() > 1 && is_too_long()) cut(best_cut());
  if (ends_line) finish();
}

double Segmenter::pause_before(size_t index) const {
  const TimedWord& before = pending_[index - 1];
  return seconds(pending_[index].begin) - seconds(before.end) + pause_of_punctuation(before.text);
}

bool Segmenter::is_too_long() const {
  int characters = pending_.front().text.starts_with(' ') ? -1 : 0;
  for (const TimedWord& word : pending_) characters += unicode::from_utf8(word.text).countChar32();
  return characters > kMostCharacters || seconds(pending_.back().end) - seconds(pending_.front().begin) > kMostSeconds;
}

size_t Segmenter::best_cut() const {
  const auto merit = [&](size_t index) {
    const double share = static_cast<double>(index) / static_cast<double>(pending_.size());
    return pause_before(index) + kBalance * 4 * share * (1 - share);
  };
  size_t best = 1;
  for (size_t index = 2; index < pending_.size(); ++index) {
    if (merit(index) >= merit(best)) best = index;
  }
  return best;
}

void Segmenter::cut(size_t count) {
  if (count == 0) return;
  whisper_static::Segment& segment = segments.emplace_back();
  for (size_t i = 0; i < count; ++i, pending_.pop_front()) {
    const TimedWord& word = pending_.front();
    segment.text += word.text;
    segment.tokens.insert(segment.tokens.end(), word.tokens.begin(), word.tokens.end());
    segment.avg_logprob += std::log(std::max(word.probability, kLeastProbability)) / static_cast<double>(count);
    segment.words.push_back({word.text, seconds(word.begin), seconds(word.end), word.probability});
  }
  segment.start = segment.words.front().start;
  segment.end = segment.words.back().end;
}

}  // namespace ws::ctc
