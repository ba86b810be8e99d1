#include "csrc/output/plain_text.h"

#include <fmt/format.h>
#include <unicode/uchar.h>

#include <cmath>

#include "csrc/text/unicode.h"

namespace ws::output {

// No space or control character lies outside the basic plane, so UTF-16 units will do.

std::string one_line(std::string_view text) {
  unicode::Text units = unicode::from_utf8(text);
  for (int32_t i = 0; i < units.length(); ++i) {
    if ((U_GET_GC_MASK(units[i]) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) != 0) units.setCharAt(i, u' ');
  }
  return unicode::to_utf8(units);
}

std::string strip_start(std::string_view text) {
  const unicode::Text units = unicode::from_utf8(text);
  int32_t start = 0;
  while (start < units.length() && unicode::is_space(units[start])) ++start;
  return unicode::to_utf8(units.tempSubString(start));
}

std::string strip(std::string_view text) {
  const unicode::Text units = unicode::from_utf8(strip_start(text));
  int32_t end = units.length();
  while (end > 0 && unicode::is_space(units[end - 1])) --end;
  return unicode::to_utf8(units.tempSubString(0, end));
}

int length(std::string_view text) { return unicode::from_utf8(text).countChar32(); }

int64_t milliseconds(double seconds) { return std::llrint(seconds * 1000); }  // ties go to even, as in Python

std::string clock_time(double seconds, bool with_hours, char decimal_mark) {
  const int64_t time = milliseconds(seconds);
  const int64_t hours = time / 3'600'000;
  return fmt::format("{}{:02}:{:02}{}{:03}", with_hours || hours > 0 ? fmt::format("{:02}:", hours) : "",
                     time / 60'000 % 60, time / 1000 % 60, decimal_mark, time % 1000);
}

}  // namespace ws::output
