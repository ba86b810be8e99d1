// Limits on speed and accuracy, and whether a report keeps them.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>

namespace ws {

// All but the first hold against the baseline and against a stored run, whichever the report has.
struct Limits {
  std::optional<double> min_speedup;
  std::optional<double> max_wer_increase;   // in points, of CER where that leads
  std::optional<double> max_loss_increase;  // in per cent
  std::optional<int64_t> max_extra_loops;   // with this, error rates leave out the clips on which either run loops
};

// The "gate" of docs/evaluation.md: a list of checks. A figure that could not be measured misses its limit.
nlohmann::ordered_json check_limits(const Limits& limits, const nlohmann::ordered_json& report);

}  // namespace ws
