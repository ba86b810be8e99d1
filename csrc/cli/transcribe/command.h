// whisper_static transcribe.
#pragma once

#include <string>
#include <vector>

namespace ws::cli {

// `arguments` follow the command's name. Returns the exit status, or throws if the whole run fails.
int run_transcribe(const std::vector<std::string>& arguments);

}  // namespace ws::cli
