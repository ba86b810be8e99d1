// Keeps the outputs of different inputs apart.
#pragma once

#include <vector>

#include "csrc/cli/transcribe/input.h"

namespace ws::cli {

// Inputs that share a stem get the folders in which they differ, then their extensions, then numbers. Returns the
// places of those whose stem changed. Throws UsageError if a manifest chose one stem twice.
std::vector<size_t> make_stems_distinct(std::vector<Input>& inputs);

}  // namespace ws::cli
