// From the command line to the recordings that are still to be transcribed. It needs no model.
#pragma once

#include <string>
#include <vector>

#include "csrc/cli/transcribe/command_line.h"
#include "csrc/cli/transcribe/input.h"

namespace ws::cli {

struct WorkList {
  std::vector<Input> inputs;
  size_t skipped = 0;  // for --skip_existing
  std::vector<std::string> notes;
  std::vector<std::string> failures;  // one for each file or folder that cannot be read
};

// Throws UsageError.
WorkList list_work(const CommandLine& line);

}  // namespace ws::cli
