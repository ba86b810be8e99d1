#include "csrc/measure/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ws {
namespace {

// The 97.5th percentile of Student's t, to three decimals. Past the table, by its series in 1 / degrees.
double student_t(size_t degrees) {
  constexpr std::array kTable = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  if (degrees <= kTable.size()) return kTable.at(degrees - 1);
  const auto n = static_cast<double>(degrees);
  return 1.95996 + (2.37227 + (2.8225 + 2.5558 / n) / n) / n;
}

}  // namespace

double percentile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(rank);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], rank - static_cast<double>(below));
}

double geometric_mean(std::span<const double> values) {
  double mean = 1;
  for (const double value : values) mean *= std::pow(value, 1 / static_cast<double>(values.size()));
  return mean;
}

Interval geometric_mean_interval(std::span<const double> values) {
  const double mean = geometric_mean(values);
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += std::pow(std::log(value / mean), 2);
  const double factor = std::exp(student_t(values.size() - 1) * std::sqrt(squares / (count - 1) / count));
  return {mean / factor, mean * factor};
}

}  // namespace ws
