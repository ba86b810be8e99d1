// `whisper_static align`: times an existing transcript.
#pragma once

#include <string>
#include <vector>

namespace ws::cli {

// `arguments` follow the command's name. Returns the exit status.
int run_align(const std::vector<std::string>& arguments);

}  // namespace ws::cli
