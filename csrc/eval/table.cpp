#include "csrc/eval/table.h"

#include <fmt/ranges.h>

#include "csrc/eval/summary.h"

namespace ws {
namespace {

// The first column is flush left and the others flush right.
std::string layout(const Table& table) {
  if (table.empty()) return "";
  std::vector<size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size() + (i > 0 ? 3 : 0));
  }
  std::string out;
  for (const auto& row : table) {
    for (size_t i = 0; i < widths.size(); ++i) {
      out += row.empty() ? std::string(widths[i], '-')
             : i == 0    ? fmt::format("{:<{}}", row[i], widths[i])
                         : fmt::format("{:>{}}", row[i], widths[i]);
    }
    out += '\n';
  }
  return out;
}

std::string layout(const std::vector<std::string>& lines) {
  return lines.empty() ? "" : fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

std::string format_report(const nlohmann::ordered_json& report) {
  const Summary summary = summarize(report);
  std::vector<std::string> parts = {layout(summary.heading),  layout(summary.sides),   layout(summary.findings),
                                    layout(summary.ablation), layout(summary.remarks), layout(summary.gate)};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "\n"));
}

}  // namespace ws
