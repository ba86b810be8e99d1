// A JSON object on each line: the audio's path, and options for it under their names on the command line.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "csrc/cli/transcribe/input.h"

namespace ws::cli {

struct Manifest {
  std::vector<Input> inputs;
  std::set<std::string> unused_keys;  // such as a data set's "text"
};

// Paths count from the manifest's folder. Throws UsageError, naming the line.
Manifest read_manifest(const std::filesystem::path& file, const ItemSettings& defaults);

}  // namespace ws::cli
