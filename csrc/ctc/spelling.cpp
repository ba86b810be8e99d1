#include "csrc/ctc/spelling.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "csrc/text/unicode.h"

namespace ws::ctc {
namespace {

using unicode::Text;

constexpr int64_t kLettersForADigit = 6;

bool is_mark(UChar32 code_point) { return (U_GET_GC_MASK(code_point) & U_GC_M_MASK) != 0; }

bool is_apostrophe(UChar32 code_point) { return std::u32string_view(U"'’‘ʼ`´").find(code_point) != std::string::npos; }

bool is_spoken(UChar32 code_point) {
  constexpr uint32_t kSpoken = U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK | U_GC_SC_MASK;
  return ((U_GET_GC_MASK(code_point) & kSpoken) != 0 && !is_apostrophe(code_point)) ||
         std::u32string_view(U"&%@+=°§").find(code_point) != std::string::npos;
}

std::u32string code_points(const Text& text) {
  std::u32string points;
  for (int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1))
    points += static_cast<char32_t>(text.char32At(at));
  return points;
}

// Leaves out the marks that the alphabet lacks.
bool append_letters(const Text& letters, const Alphabet& alphabet, std::vector<int32_t>& tokens) {
  const size_t before = tokens.size();
  for (const UChar32 letter : code_points(letters)) {
    if (const std::optional<int32_t> token = alphabet.find(unicode::to_utf8(Text(letter)))) {
      tokens.push_back(*token);
    } else if (!is_mark(letter)) {
      tokens.resize(before);
      return false;
    }
  }
  return true;
}

bool append_in_any_form(UChar32 letter, const Alphabet& alphabet, std::vector<int32_t>& tokens) {
  for (const Text& form : {Text(letter), unicode::nfkd(Text(letter))}) {
    for (const Text& cased : {form, Text(form).toUpper(icu::Locale::getRoot()), Text(form).foldCase()}) {
      if (append_letters(cased, alphabet, tokens)) return true;
    }
  }
  return false;
}

// Nothing is left of it if it is all punctuation.
std::u32string spoken_part(const std::string& word) {
  std::u32string points = code_points(unicode::nfkc(unicode::from_utf8(word)));
  points.erase(std::find_if(points.rbegin(), points.rend(), is_spoken).base(), points.end());
  points.erase(points.begin(), std::ranges::find_if(points, is_spoken));
  return points;
}

std::vector<int32_t> tokens_of(const std::u32string& spoken, const Alphabet& alphabet) {
  std::vector<int32_t> tokens;
  const auto delimit = [&, delimiter = alphabet.delimiter()] {
    if (delimiter && !tokens.empty() && tokens.back() != *delimiter) tokens.push_back(*delimiter);
  };
  for (const UChar32 point : spoken) {
    if (is_spoken(point)) {
      if (!append_in_any_form(point, alphabet, tokens)) return {};
    } else if (is_apostrophe(point)) {
      append_letters(u"'", alphabet, tokens);
    } else if (u_ispunct(point) != 0 && !append_letters(Text(point), alphabet, tokens)) {
      delimit();  // as in "well-known"
    }
  }
  if (!stands_alone(spoken.back())) delimit();
  return tokens;
}

// Cuts around each character that stands alone. Punctuation stays with what precedes it.
std::vector<std::string> parts_of(const std::string& word) {
  std::vector<std::string> parts(1);
  bool has_letter = false;
  bool after_lone = false;
  for (const UChar32 point : code_points(unicode::from_utf8(word))) {
    if (is_spoken(point) && !is_mark(point)) {
      if (has_letter && (after_lone || stands_alone(point))) parts.emplace_back();
      has_letter = true;
      after_lone = stands_alone(point);
    }
    parts.back() += unicode::to_utf8(Text(point));
  }
  return parts;
}

}  // namespace

std::vector<SpelledWord> spell(std::string_view text, const Alphabet& alphabet) {
  std::vector<SpelledWord> words;
  std::string opening;  // punctuation that waits for its word
  for (int64_t line = 1; const auto content : std::views::split(text, '\n')) {
    for (const std::string& written : unicode::split_words(unicode::from_utf8({content.begin(), content.end()}))) {
      for (const std::string& part : parts_of(" " + written)) {
        const std::u32string spoken = spoken_part(part);
        if (spoken.empty()) {
          (words.empty() || words.back().line != line ? opening : words.back().text) += part;
          continue;
        }
        const int64_t digits = std::ranges::count_if(spoken, [](UChar32 point) { return u_isdigit(point) != 0; });
        words.push_back({std::exchange(opening, "") + part, tokens_of(spoken, alphabet),
                         std::ssize(spoken) + digits * (kLettersForADigit - 1) + 1, line});
      }
    }
    ++line;
  }
  if (!words.empty()) words.back().text += opening;
  return words;
}

}  // namespace ws::ctc
