// --config, for the commands that CLI11 parses.
#pragma once

#include <CLI/CLI.hpp>

#include "csrc/config/config.h"

namespace ws::cli {

// Call it after the other options are declared, each to take its last value. Throws what App::parse() does.
inline void parse_with_config(CLI::App& app, const std::vector<std::string>& arguments) {
  const CLI::Option* config = app.add_option("--config", "What `whisper_static tune` found; other options override it")
                                  ->group("Execution")
                                  ->expected(1)
                                  ->option_text("FILE");
  app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  if (config->empty()) return;
  std::vector<std::string> all = config_arguments(config->as<std::string>());
  all.insert(all.end(), arguments.begin(), arguments.end());
  app.parse(std::vector(all.rbegin(), all.rend()));
}

}  // namespace ws::cli
