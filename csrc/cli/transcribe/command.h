// whisper_static transcribe.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "csrc/cli/transcribe/command_line.h"

namespace ws::cli {

// `arguments` follow the command's name. Returns the exit status, or throws if the whole run fails.
int run_transcribe(const std::vector<std::string>& arguments);

// These are its two halves, which `align` shares. The second turns a UsageError into a message and the status 2.
int transcribe(const CommandLine& line);
int explaining_usage(std::string_view name, const std::function<int()>& command);

}  // namespace ws::cli
