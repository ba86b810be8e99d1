// The arguments of `whisper_static transcribe`. Every line that Python's argparse takes for `whisper` means the same
// here: options among the files, --name=value, and any beginning of a name that is unique.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "csrc/cli/transcribe/settings.h"

namespace ws::cli {

struct CommandLine {
  Settings settings;
  std::vector<std::filesystem::path> inputs;
  bool wants_help = false;
};

// `arguments` follow the command's name, and override `defaults`, which are "--name=value" words. Throws UsageError.
CommandLine parse_command_line(const std::vector<std::string>& arguments, std::vector<std::string> defaults = {});

struct Option;

std::string help_text();
std::string help_entry(const Option& option);

}  // namespace ws::cli
