// A text as its author wrote it, in words that a model's alphabet spells.
#pragma once

#include "csrc/ctc/alphabet.h"

namespace ws::ctc {

struct SpelledWord {
  std::string text;  // as written, with its punctuation, and with a space before it if it had any
  // Its letters, whatever their case or accents, and then the delimiter where one is spoken. None if it has digits,
  // symbols or other letters.
  std::vector<int32_t> tokens;
  int64_t weight = 0;  // about how many letters it takes to say
  int64_t line = 0;    // from 1
};

// `text` is UTF-8. Punctuation on its own joins the word before it, or at the start of a line the word after it.
std::vector<SpelledWord> spell(std::string_view text, const Alphabet& alphabet);

}  // namespace ws::ctc
