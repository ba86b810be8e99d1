#include "csrc/eval/edits.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "csrc/text/unicode.h"

namespace ws {
namespace {

using Units = std::span<const std::string>;

// The edit distance from all of `from` to each prefix of `to`.
std::vector<size_t> distances(const auto& from, const auto& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const std::string& unit : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t aligned = diagonal + (unit == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min(aligned, std::min(row[j], row[j - 1]) + 1);
    }
  }
  return row;
}

// Hirschberg's method: find where a best path crosses the middle of the reference, and solve the two halves.
void append_edits(Units reference, Units transcript, std::vector<Edit>& edits) {
  if (transcript.empty()) {
    for (const std::string& unit : reference) edits.push_back({.reference = unit});
  } else if (reference.size() <= 1) {
    const size_t first = edits.size();
    for (const std::string& unit : transcript) edits.push_back({.transcript = unit});
    if (reference.empty()) return;
    const auto match = std::ranges::find(transcript, reference[0]);
    edits[first + (match == transcript.end() ? 0 : match - transcript.begin())].reference = reference[0];
  } else {
    const Units head = reference.first(reference.size() / 2);
    const Units tail = reference.subspan(head.size());
    std::vector<size_t> costs = distances(head, transcript);
    const std::vector<size_t> tail_costs = distances(tail | std::views::reverse, transcript | std::views::reverse);
    std::transform(costs.begin(), costs.end(), tail_costs.rbegin(), costs.begin(), std::plus());
    const size_t cut = std::ranges::min_element(costs) - costs.begin();
    append_edits(head, transcript.first(cut), edits);
    append_edits(tail, transcript.subspan(cut), edits);
  }
}

}  // namespace

std::vector<Edit> align(Units reference, Units transcript) {
  std::vector<Edit> edits;
  append_edits(reference, transcript, edits);
  return edits;
}

std::vector<std::string> split_units(std::string_view text, bool characters) {
  unicode::Text points = unicode::from_utf8(text);
  if (!characters) return unicode::split_words(points);
  points.trim();
  std::vector<std::string> units;
  for (int32_t i = 0; i < points.length(); i = points.moveIndex32(i, 1)) {
    units.push_back(unicode::to_utf8(unicode::Text(points.char32At(i))));
  }
  return units;
}

}  // namespace ws
