#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace ws::datasets {

// The object on one line of a JSONL file. Errors do not name the line.
nlohmann::json parse_json_line(std::string_view line);

}  // namespace ws::datasets
