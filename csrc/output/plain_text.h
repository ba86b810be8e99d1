// Text and times as the line-based formats and the terminal need them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ws::output {

// Valid UTF-8 with a space for each control character or line end, so it can neither end a line nor steer a terminal.
std::string one_line(std::string_view text);

// These follow Python's str.strip(), str.lstrip() and len().
std::string strip(std::string_view text);
std::string strip_start(std::string_view text);
int length(std::string_view text);

int64_t milliseconds(double seconds);

// "01:02.345", with hours in front where there are any or `with_hours` asks for them.
std::string clock_time(double seconds, bool with_hours = false, char decimal_mark = '.');

}  // namespace ws::output
