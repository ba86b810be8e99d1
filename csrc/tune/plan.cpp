#include "csrc/tune/plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace ws::tune {
namespace {

constexpr double kRequestsPastPercentile = 5;
constexpr double kFewestRequests = 50;
constexpr double kRounding = 1e-9;  // 5 / (1 - 0.95) is a hair from 100

// A trial must do better than the goal by a standard deviation of its count of late requests, or the real server
// would miss the limit in every other run.
Trial open_loop(Trial trial, const Goal& goal, double rate, double scale) {
  const double wanted =
      std::max({kRequestsPastPercentile / (1 - goal.percentile), kFewestRequests, rate * goal.least_seconds});
  const double requests = scale * std::ceil(wanted - kRounding);
  const double certain = requests * goal.always_late;
  const double by_chance = std::max(requests * (1 - goal.percentile) - certain, 0.0);
  trial.requests = std::llround(requests);
  trial.seconds = requests / rate;
  trial.most_late = static_cast<int64_t>(std::ceil(certain - kRounding) +
                                         std::max(by_chance - std::sqrt(by_chance * goal.percentile), 0.0));
  return trial;
}

}  // namespace

Trial alone_trial(const Goal& goal, const Setting& setting) {
  return {.kind = Trial::Kind::kAlone, .setting = setting, .requests = goal.clips};
}

// Four batches, so that filling and emptying the slots counts for little.
Trial saturated_trial(const Goal& goal, const Setting& setting) {
  return {.kind = Trial::Kind::kSaturated,
          .setting = setting,
          .requests = std::max<int64_t>(4 * int64_t{setting.batch_size}, std::llround(kFewestRequests)),
          .seconds = goal.least_seconds};
}

Trial arrivals_trial(const Goal& goal, const Setting& setting, double rate) {
  return open_loop({.kind = Trial::Kind::kArrivals, .setting = setting}, goal, rate, 1);
}

Trial confirmation_trial(const Goal& goal, const Setting& setting, double rate, int attempt) {
  return open_loop({.kind = Trial::Kind::kConfirmation, .setting = setting, .seed = attempt + uint64_t{1}}, goal, rate,
                   2);
}

std::vector<int> halvings(int most) {
  std::vector<int> values = {most};
  while (values.back() > 1) values.push_back(static_cast<int>(std::bit_floor<unsigned>(values.back() - 1)));
  return values;
}

// Given their number, a Poisson process's arrivals are uniform. That keeps the offered rate exact.
std::vector<double> arrival_times(const Trial& trial) {
  std::mt19937_64 random(trial.seed);
  std::uniform_real_distribution<double> moment(0, trial.seconds);
  std::vector<double> times(trial.requests);
  std::ranges::generate(times, [&] { return moment(random); });
  std::ranges::sort(times);
  return times;
}

double nearest_rank(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double rank = std::ceil(fraction * static_cast<double>(values.size()) - kRounding);
  return values.at(static_cast<size_t>(std::max(rank, 1.0)) - 1);
}

}  // namespace ws::tune
