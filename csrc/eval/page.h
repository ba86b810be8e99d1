#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace ws {

// The report of evaluate() as one HTML page, without scripts or outside files.
std::string format_page(const nlohmann::ordered_json& report);

}  // namespace ws
