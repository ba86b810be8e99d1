// whisper_static serve.
#pragma once

#include <string>
#include <vector>

namespace ws::cli {

// `arguments` follow the command's name. Returns the exit status, once a signal has asked it to end.
int run_serve(const std::vector<std::string>& arguments);

}  // namespace ws::cli
