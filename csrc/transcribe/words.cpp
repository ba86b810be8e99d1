#include "csrc/transcribe/words.h"

#include <algorithm>
#include <ranges>

#include "csrc/text/unicode.h"
#include "csrc/transcribe/text.h"

namespace ws {
namespace {

using Words = std::vector<api::Word>;

constexpr std::string_view kAsciiPunctuation = R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
constexpr std::string_view kSentenceEnds = ".。!！?？";
constexpr double kLongestUsualWord = 0.7;  // seconds
constexpr double kEdgeSlack = 0.5;         // by which a word may pass its segment's timestamp

bool is_among(std::string_view text, std::string_view marks) { return marks.find(text) != std::string_view::npos; }

bool continues_character(const std::string& bytes) { return !bytes.empty() && (bytes[0] & 0xC0) == 0x80; }

Words group(const std::vector<TimedToken>& tokens, bool unspaced) {
  Words words;
  int count = 0;
  for (const TimedToken& token : tokens) {
    const bool stands_alone =
        unspaced || token.bytes.starts_with(' ') || is_among(trimmed(token.bytes), kAsciiPunctuation);
    if (words.empty() || (stands_alone && !continues_character(token.bytes))) {
      words.push_back({.start = token.start});
      count = 0;
    }
    api::Word& word = words.back();
    word.word += token.bytes;
    word.end = token.end;
    word.probability += (token.probability - word.probability) / ++count;
  }
  for (api::Word& word : words) word.word = unicode::to_utf8(unicode::from_utf8(word.word));
  return words;
}

double usual_duration(std::span<const api::Segment> segments) {
  std::vector<double> durations;
  for (const api::Segment& segment : segments) {
    for (const api::Word& word : segment.words) {
      if (word.end > word.start) durations.push_back(word.end - word.start);
    }
  }
  if (durations.empty()) return 0;
  std::ranges::sort(durations);
  return std::min(kLongestUsualWord, (durations[(durations.size() - 1) / 2] + durations[durations.size() / 2]) / 2);
}

// The pause between sentences would otherwise count towards the full stop or the next word.
void shorten_at_sentence_ends(std::span<api::Segment> segments, double longest) {
  const api::Word* previous = nullptr;
  for (api::Segment& segment : segments) {
    for (api::Word& word : segment.words) {
      if (previous != nullptr && word.end - word.start > longest) {
        if (is_among(word.word, kSentenceEnds)) {
          word.end = word.start + longest;
        } else if (is_among(previous->word, kSentenceEnds)) {
          word.start = word.end - longest;
        }
      }
      previous = &word;
    }
  }
}

// A mark gives its text to its neighbour, which keeps its own times.
void merge_punctuation(Words& words, const WordRules& rules) {
  for (int64_t i = std::ssize(words) - 2; i >= 0; --i) {
    if (!words[i].word.starts_with(' ') || !is_among(trimmed(words[i].word), rules.prepend_punctuations)) continue;
    words[i + 1].word.insert(0, words[i].word);
    words.erase(words.begin() + i);
  }
  for (int64_t i = 1; i < std::ssize(words); ++i) {
    if (words[i - 1].word.ends_with(' ') || !is_among(words[i].word, rules.append_punctuations)) continue;
    words[i - 1].word += words[i].word;
    words.erase(words.begin() + i--);
  }
}

void round_times(Words& words) {
  for (api::Word& word : words) {
    word.start = to_seconds(to_frames(word.start));
    word.end = to_seconds(to_frames(word.end));
  }
}

// Silence before a segment tends to count towards its first two words.
void shorten_after_pause(Words& words, double usual, double last_speech) {
  const double longest = 2 * usual;
  api::Word& first = words[0];
  api::Word* second = words.size() > 1 ? &words[1] : nullptr;
  if (first.end - last_speech <= 4 * usual) return;
  if (first.end - first.start <= longest && (second == nullptr || second->end - first.start <= 2 * longest)) return;
  if (second != nullptr && second->end - second->start > longest) {
    first.end = second->start = std::max(second->end / 2, second->end - longest);
  }
  first.start = std::max(0.0, first.end - longest);
}

// A segment's edges go to its words, unless those reach far beyond its timestamps.
void reconcile_edges(api::Segment& segment, double usual) {
  api::Word& first = segment.words.front();
  if (segment.start < first.end && segment.start - kEdgeSlack > first.start) {
    first.start = std::max(0.0, std::min(first.end - usual, segment.start));
  } else {
    segment.start = first.start;
  }
  api::Word& last = segment.words.back();
  if (segment.end > last.start && segment.end + kEdgeSlack < last.end) {
    last.end = std::max(last.start + usual, segment.end);
  } else {
    segment.end = last.end;
  }
}

}  // namespace

void add_words(std::span<api::Segment> segments, const std::vector<std::vector<TimedToken>>& tokens,
               const WordRules& rules, double last_speech) {
  for (size_t i = 0; i < segments.size(); ++i) segments[i].words = group(tokens[i], rules.unspaced);
  const double usual = usual_duration(segments);
  shorten_at_sentence_ends(segments, 2 * usual);
  for (api::Segment& segment : segments) {
    if (segment.words.empty()) continue;
    merge_punctuation(segment.words, rules);
    round_times(segment.words);
    shorten_after_pause(segment.words, usual, last_speech);
    reconcile_edges(segment, usual);
    last_speech = segment.end;
  }
}

double end_of_speech(std::span<const api::Segment> segments) {
  for (const api::Segment& segment : std::views::reverse(segments)) {
    if (!segment.words.empty()) return segment.words.back().end;
  }
  return segments.back().end;
}

}  // namespace ws
