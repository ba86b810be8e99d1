// whisper_static tune.
#pragma once

#include <string>
#include <vector>

namespace ws::cli {

// `arguments` follow the command's name. Returns the exit status.
int run_tune(const std::vector<std::string>& arguments);

}  // namespace ws::cli
