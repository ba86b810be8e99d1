// Finds the setting with the highest rate of arrivals under a latency limit. docs/tuner.md describes the steps.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "csrc/tune/plan.h"

namespace ws::tune {

// Reports a failure in Outcome::error.
using RunTrial = std::function<Outcome(const Trial&)>;

// The trial that confirmed the winner, if there is one.
std::optional<Record> search(const Goal& goal, const RunTrial& run);

// For when there is none: what came nearest to the limit. None if no trial could be run.
std::optional<Record> closest(std::span<const Record> records);

struct Estimate {
  int trials = 0;
  double seconds = 0;
};

// From the time that one request takes alone.
Estimate estimate(const Goal& goal, double request_seconds);

}  // namespace ws::tune
