// What `tune` writes and --config reads: values for the options that serve, transcribe and the harness have in common.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ws {

// `options` has their names with underscores. `measured` is kept for the reader's information.
nlohmann::ordered_json make_config(const nlohmann::ordered_json& options, const nlohmann::ordered_json& measured);

// The file as "--name=value" words. They go before a command's own arguments, which then take precedence.
// Throws std::runtime_error, naming the file.
std::vector<std::string> config_arguments(const std::filesystem::path& file);

}  // namespace ws
