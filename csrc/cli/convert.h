// whisper_static convert
#pragma once

#include <CLI/App.hpp>

namespace ws::cli {

void add_convert(CLI::App& app);

}  // namespace ws::cli
