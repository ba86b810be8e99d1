// The search, against simulated servers whose best setting and rate are known.
#include "csrc/tune/search.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "csrc/tune/report.h"

namespace ws::tune {
namespace {

using Kind = Trial::Kind;

// One queue with exponential service. Its latency is exponential too, with the mean 1 / (capacity - rate).
struct Simulation {
  Simulation(const Goal& goal, std::function<double(const Setting&)> capacity, uint64_t seed = 0)
      : goal(goal), capacity(std::move(capacity)), random(seed + 1000) {
    winner = search(goal, [this](const Trial& trial) { return records.emplace_back(trial, run(trial)).outcome; });
  }

  Outcome run(const Trial& trial) {
    const double most = capacity(trial.setting);
    if (most == 0) return {.error = "out of <memory>"};
    if (!trial.is_open_loop())
      return {
          .rate = most, .latency_ms = tail() / most * (trial.kind == Kind::kAlone ? 1 : 50), .median_ms = 700 / most};
    std::vector<double> latencies;
    for (double free_at = 0; const double due : arrival_times(trial)) {
      free_at = std::max(free_at, due) + std::exponential_distribution(most)(random);
      latencies.push_back(1000 * (free_at - due));
    }
    return {.requests = trial.requests,
            .late = std::ranges::count_if(latencies, [this](double ms) { return ms > goal.max_latency_ms; }),
            .rate = static_cast<double>(trial.requests) / trial.seconds,
            .latency_ms = nearest_rank(latencies, goal.percentile)};
  }

  double tail() const { return -1000 * std::log(1 - goal.percentile); }
  double highest_rate(const Setting& setting) const { return capacity(setting) - tail() / goal.max_latency_ms; }

  int64_t count(const std::function<bool(const Trial&)>& test) const {
    return std::ranges::count_if(records, test, &Record::trial);
  }

  Goal goal;
  std::function<double(const Setting&)> capacity;
  std::mt19937_64 random;
  std::vector<Record> records;
  std::optional<Record> winner;
};

constexpr Goal kGoal{.max_latency_ms = 100, .most_threads = 12, .most_batch_size = 32, .least_seconds = 60};

double near(int value, int best) { return std::pow(0.7, std::abs(std::log2(static_cast<double>(value) / best))); }

TEST(Search, FindsTheBestOfEachKnobAndARateThatHolds) {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const Simulation run(
        kGoal,
        [](const Setting& setting) {
          return 200 * near(setting.threads, 4) * std::min(1.0, setting.batch_size / 8.0 + 0.3) *
                 (setting.batch_size > 16 ? 0.7 : 1) * near(setting.encoder_batch_size, 2);
        },
        seed);
    ASSERT_TRUE(run.winner);
    const auto& [trial, outcome] = *run.winner;
    EXPECT_THAT(trial.setting, testing::AnyOf(Setting{4, 16, 2}, Setting{4, 8, 2}));  // which are as good
    EXPECT_EQ(trial.kind, Kind::kConfirmation);
    EXPECT_LE(outcome.rate, run.highest_rate(trial.setting));
    EXPECT_GE(outcome.rate, 0.75 * run.highest_rate(trial.setting));
    EXPECT_EQ(run.count([](const Trial& tried) { return tried.setting.threads == 1; }), 0);
    EXPECT_EQ(run.count([](const Trial& tried) { return tried.is_open_loop() && tried.setting.batch_size < 8; }), 0);
  }
}

// A hundred requests cannot show how long a queue gets near saturation.
TEST(Search, DoesNotTrustShortTrialsNearSaturation) {
  for (const double services : {6, 12, 20, 40}) {
    const Goal goal{.max_latency_ms = 1000 * services, .most_batch_size = 1, .least_seconds = 0};
    const auto latencies = [](const Trial& trial) {
      std::vector<double> found;
      for (double free_at = 0; const double due : arrival_times(trial)) {
        free_at = std::max(free_at, due) + (found.size() % 2 == 0 ? 0.6 : 1.4);
        found.push_back(1000 * (free_at - due));
      }
      return found;
    };
    const auto winner = search(goal, [&](const Trial& trial) -> Outcome {
      if (!trial.is_open_loop()) return {.rate = 1, .latency_ms = 1400, .median_ms = 1000};
      return {.late = std::ranges::count_if(latencies(trial), [&](double ms) { return ms > goal.max_latency_ms; }),
              .rate = static_cast<double>(trial.requests) / trial.seconds};
    });
    const double steady =
        nearest_rank(latencies({.requests = 100'000, .seconds = 100'000 / winner.value().outcome.rate}), 0.95);
    EXPECT_LT(steady, goal.max_latency_ms) << services;
    EXPECT_GT(steady, goal.max_latency_ms / 3) << services;
  }
}

TEST(Search, AllowsForClipsThatAreLateEvenAlone) {
  Goal goal = kGoal;
  goal.clips = 100;
  goal.least_seconds = 0;
  EXPECT_TRUE(search(goal, [](const Trial& trial) { return Outcome{.late = trial.requests / 25, .rate = 100}; }));
}

TEST(Search, StartsFromTheDevicesUsualEncoderBatch) {
  Goal goal = kGoal;
  goal.usual_encoder_batch_size = 8;
  for (const int best : {2, 16}) {
    const Simulation run(goal, [=](const Setting& setting) {
      return 400 * near(setting.encoder_batch_size, best) * (setting.batch_size == 1 ? 2 : 1) *
             (setting.batch_size == 32 ? 1 : 0.4);
    });
    EXPECT_EQ(run.winner.value().trial.setting.encoder_batch_size, best);
  }
}

TEST(Search, StaysBelowSaturationHoweverLooseTheLimit) {
  Goal goal = kGoal;
  goal.max_latency_ms = 1e9;
  EXPECT_NEAR(Simulation(goal, [](const Setting&) { return 100; }).winner->outcome.rate, 90, 1e-3);
}

TEST(Search, GoesOnAfterFailedTrials) {
  const Simulation run(kGoal,
                       [](const Setting& setting) { return setting.batch_size > 8 || setting.threads > 8 ? 0 : 100; });
  ASSERT_TRUE(run.winner);
  EXPECT_EQ(run.winner->trial.setting.batch_size, 8);
  EXPECT_EQ(to_json(run.records.front())["error"], "out of <memory>");
  EXPECT_THAT(format_page(kGoal, run.records, run.winner, {}), testing::HasSubstr("failed: out of &#60;memory&#62;"));
}

TEST(Search, OffersNoLoadIfOneRequestAloneIsTooSlow) {
  const Simulation run(kGoal, [](const Setting& setting) { return 20 * near(setting.threads, 8); });
  EXPECT_FALSE(run.winner);
  EXPECT_EQ(run.count([](const Trial& trial) { return trial.kind != Kind::kAlone; }), 0);
  EXPECT_EQ(describe(kGoal, closest(run.records).value()),
            "8 threads, batch size 1, encoder batch size 1: p95 150 ms for one request at a time.");
}

TEST(Search, GivesUpIfOnlyALoneRequestMeetsTheLimit) {
  const Simulation run(kGoal, [](const Setting& setting) { return setting.batch_size == 1 ? 30 : 20; });
  EXPECT_FALSE(run.winner);
  EXPECT_TRUE(closest(run.records)->trial.is_open_loop());
  EXPECT_LT(run.records.size(), 45);
}

TEST(Search, RetreatsUntilAFreshRunConfirms) {
  std::vector<Trial> confirmations;
  const auto winner = search(kGoal, [&](const Trial& trial) -> Outcome {
    if (trial.kind == Kind::kConfirmation) confirmations.push_back(trial);
    return {.late = confirmations.size() == 1 ? trial.requests : 0,
            .rate = trial.is_open_loop() ? static_cast<double>(trial.requests) / trial.seconds : 100};
  });
  ASSERT_EQ(confirmations.size(), 2);
  EXPECT_NE(confirmations[0].seed, confirmations[1].seed);
  EXPECT_NEAR(winner->outcome.rate, confirmations[0].requests / confirmations[0].seconds * 0.85, 1e-6);
}

TEST(Trials, HaveEnoughRequestsForThePercentileAndTheDuration) {
  const auto size = [](double percentile, double rate) {
    const Trial trial = arrivals_trial({.percentile = percentile, .least_seconds = 10}, {}, rate);
    return std::pair(trial.requests, trial.most_late);
  };
  EXPECT_EQ(size(0.5, 1), std::pair(50L, 21L));
  EXPECT_EQ(size(0.95, 1), std::pair(100L, 2L));
  EXPECT_EQ(size(0.999, 1), std::pair(5000L, 2L));
  EXPECT_EQ(size(0.95, 100), std::pair(1000L, 43L));
}

TEST(Arrivals, HaveExponentialGaps) {
  const std::vector<double> times = arrival_times({.requests = 20'000, .seconds = 2000});
  std::vector<double> gaps;
  for (size_t i = 1; i < times.size(); ++i) gaps.push_back(times[i] - times[i - 1]);
  for (const double fraction : {0.1, 0.5, 0.95}) {
    EXPECT_NEAR(nearest_rank(gaps, fraction) / (-std::log(1 - fraction) / 10), 1, 0.06) << fraction;
  }
}

TEST(Halvings, StartFromTheMost) {
  EXPECT_THAT(halvings(12), testing::ElementsAre(12, 8, 4, 2, 1));
  EXPECT_THAT(halvings(4), testing::ElementsAre(4, 2, 1));
}

}  // namespace
}  // namespace ws::tune
