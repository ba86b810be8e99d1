#include "csrc/ctc/aligner.h"

#include <fmt/format.h>

#include "whisper_static/transcript.h"

namespace ws::ctc {
namespace {

constexpr float kMismatch = TrellisOptions().mismatch;
constexpr double kLeastHeardShare = 0.4;  // of the letters; chance gives another text a fifth
// Words that were not heard may lack the time for a quarter of the text's letters, within these bounds.
constexpr int64_t kFewestCrowded = 20;
constexpr int64_t kMostCrowded = 250;
constexpr double kMostLettersPerSecond = 30;
constexpr int64_t kMostFramesPerLetter = 3;  // in which the model hears it
constexpr size_t kQuotedWords = 5;

[[noreturn]] void refuse(const std::string& cause) {
  throw whisper_static::Error(whisper_static::Error::Kind::kBadOptions, "the text does not fit the audio: " + cause);
}

std::vector<std::vector<int32_t>> spelled_words(std::span<const SpelledWord> text) {
  std::vector<std::vector<int32_t>> words;
  for (const SpelledWord& word : text) {
    if (!word.tokens.empty()) words.push_back(word.tokens);
  }
  return words;
}

}  // namespace

Aligner::Aligner(std::span<const SpelledWord> text, const Alphabet& alphabet, int64_t frames, double frame_seconds)
    : text_(text),
      alphabet_(alphabet),
      frame_seconds_(frame_seconds),
      trellis_(spelled_words(text), alphabet.blank(), alphabet.size()) {
  for (const SpelledWord& word : text) tokens_ += std::ssize(word.tokens);
  if (tokens_ <= frames) return;
  refuse(fmt::format("its {} words need at least {:.1f} s, and the audio has {:.1f} s", text.size(),
                     static_cast<double>(tokens_) * frame_seconds, static_cast<double>(frames) * frame_seconds));
}

void Aligner::add(Logits logits) {
  const int32_t best = best_token(logits);
  frame_.costs.clear();
  frame_.pause = kMismatch;
  for (int32_t token = 0; token < alphabet_.size(); ++token) {
    const float cost = logits[best] - logits[token];
    if (cost >= kMismatch) continue;
    frame_.costs.emplace_back(token, cost);
    if (!alphabet_.is_letter(token)) frame_.pause = std::min(frame_.pause, cost);
  }
  trellis_.add(frame_);
  if (best != alphabet_.blank()) frame_.is_mid_word = alphabet_.is_letter(best);
  best_probabilities_.push_back(probability(logits, best));
  has_letter_.push_back(alphabet_.is_letter(best));
}

// Returns how many of the text's letters the model would have written itself.
int64_t Aligner::place_heard_words() {
  const std::vector<int32_t> path = trellis_.best_path();
  int64_t heard = 0;
  int64_t frame = 0;
  int64_t state = 1;
  for (TimedWord& word : words) {
    const auto letters = std::ranges::count_if(word.tokens, [&](int32_t token) { return alphabet_.is_letter(token); });
    for (const int32_t token : word.tokens) {
      double likeliest = 0;
      bool is_heard = false;
      for (; frame < std::ssize(path) && path[frame] <= state; ++frame) {
        if (path[frame] < state || !alphabet_.is_letter(token)) continue;
        if (word.end == 0) word.begin = frame;
        word.end = frame + 1;
        const float cost = trellis_.cost(frame, token);
        likeliest = std::max<double>(likeliest, best_probabilities_[frame] * std::exp(-cost));
        is_heard = is_heard || cost == 0;
      }
      if (likeliest > 0) word.probability += likeliest / static_cast<double>(letters);
      heard += is_heard ? 1 : 0;
      state += 2;
    }
  }
  return heard;
}

// For the words from `first` up to `last`, which have no times.
void Aligner::share_out(size_t first, size_t last) {
  int64_t begin = first > 0 ? words[first - 1].end : 0;
  const int64_t end = last < words.size() ? words[last].begin : std::ssize(has_letter_);
  int64_t weight = 0;
  for (size_t i = first; i < last; ++i) weight += text_[i].weight;
  const double room = static_cast<double>(end - begin) * frame_seconds_ * kMostLettersPerSecond;
  if (static_cast<double>(weight - std::clamp(tokens_ / 4, kFewestCrowded, kMostCrowded)) > room) {
    std::string quoted;
    for (size_t i = first; i < std::min(last, first + kQuotedWords); ++i) quoted += text_[i].text;
    refuse(
        fmt::format("{} words from line {} on (\"{} ...\") were not heard, and there is no time for them at {:.1f} s",
                    last - first, text_[first].line, quoted.substr(quoted.starts_with(' ') ? 1 : 0),
                    static_cast<double>(begin) * frame_seconds_));
  }

  std::vector<int64_t> frames;
  for (int64_t frame = begin; frame < end; ++frame) {
    if (has_letter_[frame]) frames.push_back(frame);
  }
  // Beside speech that the text lacks, they stay with the neighbour on their own line.
  const bool joins_next = first == 0 || (words[first - 1].ends_line && !words[last - 1].ends_line);
  const int64_t surplus = std::max<int64_t>(std::ssize(frames) - kMostFramesPerLetter * weight, 0);
  const auto dropped = joins_next ? frames.begin() : frames.end() - surplus;
  frames.erase(dropped, dropped + surplus);
  if (frames.size() < last - first) {  // a pause then, of which they take no more than they would to be said
    frames.clear();
    const int64_t count = std::min(end - begin, 2 * weight);
    if (joins_next) begin = end - count;
    for (int64_t frame = begin; frame < begin + count; ++frame) frames.push_back(frame);
  }
  int64_t said = 0;
  for (size_t i = first; i < last; ++i) {
    const int64_t from = std::ssize(frames) * said / weight;
    said += text_[i].weight;
    const int64_t to = std::ssize(frames) * said / weight;
    words[i].begin = frames.empty() ? begin : frames[from];
    words[i].end = to > from ? frames[to - 1] + 1 : words[i].begin;
  }
}

void Aligner::finish() {
  int64_t letters = 0;
  for (size_t i = 0; i < text_.size(); ++i) {
    const bool ends_line = i + 1 == text_.size() || text_[i + 1].line != text_[i].line;
    words.push_back({.text = text_[i].text, .tokens = text_[i].tokens, .ends_line = ends_line});
    letters += std::ranges::count_if(text_[i].tokens, [&](int32_t token) { return alphabet_.is_letter(token); });
  }
  const int64_t heard = place_heard_words();
  if (static_cast<double>(heard) < kLeastHeardShare * static_cast<double>(letters)) {
    refuse(fmt::format("the model hears only {}% of its letters. Is it this recording's, and in the model's language?",
                       100 * heard / letters));
  }
  for (size_t first = 0; first < words.size(); ++first) {
    size_t last = first;
    while (last < words.size() && words[last].end == 0) ++last;
    if (last > first) share_out(first, last);
    first = last;
  }
}

}  // namespace ws::ctc
