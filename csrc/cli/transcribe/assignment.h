// Applies the options that were given together, on the command line or on one line of a manifest.
#pragma once

#include <string_view>
#include <vector>

#include "csrc/cli/transcribe/option_table.h"

namespace ws::cli {

struct Assignment {
  const Option* option;
  Value value;
};

// Null if there is none of that name.
const Option* find_option(std::string_view name);

// Throws UsageError for a bad value, or for options that do not go together. `prefix` goes before names in messages.
void assign(Settings& settings, const std::vector<Assignment>& assignments, std::string_view prefix);

// Throws UsageError if an option was given that only Whisper has.
void check_for_wav2vec2(const ItemSettings& item, std::string_view prefix);

}  // namespace ws::cli
