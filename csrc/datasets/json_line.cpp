#include "csrc/datasets/json_line.h"

#include <fmt/format.h>

#include <algorithm>

#include "csrc/datasets/columns.h"

namespace ws::datasets {

using nlohmann::json;

json parse_json_line(std::string_view line) {
  constexpr const char* kExpected = "expected one whole JSON object on each line";
  // How an ordinary JSON document starts, such as a configuration file that lies beside the manifests.
  if (line == "{" || line.starts_with('[')) throw NotAClipTable(kExpected);
  try {
    json entry = json::parse(line);
    if (!entry.is_object()) throw std::runtime_error(kExpected);
    return entry;
  } catch (const json::exception& error) {
    const std::string_view detail = error.what();  // Starts with an id and a line number that is always 1.
    throw std::runtime_error(
        fmt::format("{}{:.200}", kExpected, detail.substr(std::min(detail.find(": "), detail.size()))));
  }
}

}  // namespace ws::datasets
