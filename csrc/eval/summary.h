// The report of evaluate() in words and rounded figures, for the terminal and the page alike.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ws {

// The first row is the head. An empty row is a rule.
using Table = std::vector<std::vector<std::string>>;

// A part is empty if the report has nothing for it.
struct Summary {
  std::vector<std::string> heading;
  Table sides;
  std::vector<std::string> findings;
  Table ablation;
  std::vector<std::string> remarks;
  Table gate;
};

Summary summarize(const nlohmann::ordered_json& report);

}  // namespace ws
