// Stands in for a model that is sure of what it hears.
#pragma once

#include <random>

#include "csrc/ctc/alphabet.h"
#include "csrc/ctc/word_finder.h"

namespace ws::test {

// In a path, each character is a frame: '_' is the blank, and a space the delimiter.
inline constexpr std::string_view kLetters = "_ ABCDEFGHIJKLMNOPQRSTUVWXYZ'";

inline const ctc::Alphabet& english() {
  static const ctc::Alphabet alphabet = [] {
    std::vector<std::string> letters;
    for (const char letter : kLetters) letters.emplace_back(1, letter);
    return ctc::Alphabet(letters, 0);
  }();
  return alphabet;
}

inline std::vector<float> logits_of(std::string_view path) {
  std::vector<float> logits(path.size() * kLetters.size());
  for (size_t frame = 0; frame < path.size(); ++frame)
    logits[frame * kLetters.size() + kLetters.find(path[frame])] = 12;
  return logits;
}

inline std::vector<ctc::TimedWord> find_words(ctc::WordFinder&& finder, std::string_view path) {
  for (const char frame : path) finder.add(logits_of({&frame, 1}));
  finder.finish();
  return std::move(finder.words);
}

inline std::string text_of(const std::vector<ctc::TimedWord>& words) {
  std::string text;
  for (const ctc::TimedWord& word : words) text += word.text;
  return text;
}

// Each word has a space before it. Few letters make for doubled letters and repeated words.
inline std::string random_text(int words, unsigned seed, int letters = 26) {
  std::minstd_rand random(seed);
  std::string text;
  for (int word = 0; word < words; ++word) {
    text += ' ';
    for (size_t left = 1 + random() % 7; left > 0; --left) text += static_cast<char>('A' + random() % letters);
  }
  return text;
}

// Each character has four frames, and is heard in one of the first three: the first without `jitter`.
inline std::string say(std::string_view text, std::minstd_rand* jitter = nullptr) {
  std::string path(4 * text.size(), '_');
  for (size_t i = 0; i < text.size(); ++i) path[4 * i + (jitter != nullptr ? (*jitter)() % 3 : 0)] = text[i];
  return path;
}

}  // namespace ws::test
