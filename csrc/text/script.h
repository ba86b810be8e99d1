// The two ways to write Chinese. Whisper picks one or the other as it pleases, even within a file.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ws {

enum class Script { kSimplified, kTraditional };

// Changes only Chinese characters, but Japanese ones too, so it is for Chinese text. Threads may call it at once.
std::string to_script(std::string_view text, Script script);

// Converts `pieces` as one text, since the traditional form of a character can depend on its neighbours.
void to_script(std::span<std::string> pieces, Script script);

}  // namespace ws
