// A shortest way to turn a reference into a transcript, for people to read.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ws {

// A match, a substitution, or with one side empty a deletion or an insertion.
struct Edit {
  std::string reference;
  std::string transcript;

  bool is_error() const { return reference != transcript; }
  bool operator==(const Edit&) const = default;
};

// No unit may be empty. Memory grows with the lengths' sum, not their product.
std::vector<Edit> align(std::span<const std::string> reference, std::span<const std::string> transcript);

// The words of `text`, or its code points with inner spaces.
std::vector<std::string> split_units(std::string_view text, bool characters);

}  // namespace ws
