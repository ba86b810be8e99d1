#pragma once

#include <string>
#include <string_view>

#include "csrc/text/unicode.h"

namespace ws {

// Any bytes as valid UTF-8 that stays text, inside an element or a quoted attribute.
inline std::string escape_html(std::string_view text) {
  std::string out;
  for (const char byte : unicode::to_utf8(unicode::from_utf8(text))) {
    if (std::string_view("&<>\"'").find(byte) != std::string_view::npos) {
      out += "&#" + std::to_string(byte) + ";";
    } else {
      const bool is_control = static_cast<unsigned char>(byte) < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
      out += is_control ? "\uFFFD" : std::string(1, byte);
    }
  }
  return out;
}

}  // namespace ws
