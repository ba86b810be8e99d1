// The languages that Whisper knows.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ws {

// Whisper's code for a code ("hi"), an English name ("Hindi") or a locale ("zh-CN"), in any case.
std::optional<std::string> find_language_code(std::string_view name_or_code);

// As find_language_code, but throws for a language that Whisper does not know.
std::string language_code(std::string_view name_or_code);

// The English name for one of Whisper's codes, such as "Haitian Creole". Any other code stands for itself.
std::string language_name(std::string_view code);

// Whether the language is written without spaces between words, so that CER says more than WER.
bool is_unspaced(std::string_view code);

}  // namespace ws
