// The parts of the JSON report. docs/evaluation.md describes them.
#pragma once

#include <span>

#include "csrc/eval/measurement.h"

namespace ws {

nlohmann::ordered_json side_settings(const Side& side);

// Times are the geometric means of the `rounds`, and memory is their highest. All else is the first round's.
nlohmann::ordered_json side_report(const Side& side, std::span<const Measurement> rounds);

// Of the ratios of speed in the rounds that both sides have finished: {mean, interval or null}.
std::pair<double, nlohmann::ordered_json> speedup(std::span<const Measurement> ours,
                                                  std::span<const Measurement> other);

nlohmann::ordered_json settings_report(const Job& job, const Measurement& ours);
nlohmann::ordered_json hardware_report(const Job& job);

}  // namespace ws
