// Summaries of timings.
#pragma once

#include <span>
#include <vector>

#include "csrc/text/bootstrap.h"

namespace ws {

// Interpolates between the two nearest ranks. No values give 0.
double percentile(std::vector<double> values, double fraction);

double geometric_mean(std::span<const double> values);

// The 95% interval of that mean, by Student's t on the logarithms. Needs two positive values or more.
Interval geometric_mean_interval(std::span<const double> values);

}  // namespace ws
