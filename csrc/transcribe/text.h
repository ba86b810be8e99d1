// Small questions about decoded text.
#pragma once

#include <string_view>

namespace ws {

// Without the ASCII white space at its ends.
std::string_view trimmed(std::string_view text);

// Its size over its size under zlib, which is large for text that repeats itself.
double compression_ratio(std::string_view text);

}  // namespace ws
