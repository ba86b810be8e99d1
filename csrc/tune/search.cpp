#include "csrc/tune/search.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace ws::tune {
namespace {

constexpr double kMostLoad = 0.9;
constexpr double kLeastLoad = 1.0 / 16;  // lower rates take long to try, and serve nobody
constexpr double kResolution = 1.1;      // rates, and settings, that are closer than this are not told apart
constexpr double kRetreat = 0.85;        // of the rate, after a confirmation has failed
constexpr double kStepDown = 0.7;
constexpr double kServiceVariance = 0.25;  // over its mean squared, as is usual among clips of speech
constexpr int kConfirmations = 5;

class Search {
 public:
  Search(const Goal& goal, const RunTrial& run) : goal_(goal), run_(run) {}

  std::optional<Record> run() {
    const std::vector<Record> alone = promising_threads();
    if (alone.empty()) return std::nullopt;
    const Outcome& quickest = alone.front().outcome;
    slack_seconds_ = (goal_.max_latency_ms - quickest.median_ms) / 1000;
    goal_.always_late = static_cast<double>(quickest.late) / static_cast<double>(goal_.clips);
    try_batch_sizes(alone.front().trial.setting.threads);
    if (rate_ == 0) return std::nullopt;
    try_encoder_batch_sizes();
    for (const Record& record : alone | std::views::drop(1)) {
      challenge({record.trial.setting.threads, best_.batch_size, best_.encoder_batch_size});
    }
    return confirm();
  }

 private:
  enum class Verdict { kWon, kLost, kTooSlow, kHopeless, kFailed };

  Record attempt(const Trial& trial) const { return {trial, run_(trial)}; }

  // Where a lone request meets the limit, the quickest first. It goes down only while fewer threads are no slower.
  std::vector<Record> promising_threads() const {
    std::vector<Record> found;
    double least_ms = std::numeric_limits<double>::infinity();
    for (const int threads : halvings(goal_.most_threads)) {
      const Record record = attempt(alone_trial(goal_, {.threads = threads}));
      if (!record.outcome.error.empty()) continue;
      if (record.outcome.latency_ms <= goal_.max_latency_ms) found.push_back(record);
      if (record.outcome.latency_ms > least_ms * kResolution) break;
      least_ms = std::min(least_ms, record.outcome.latency_ms);
    }
    std::ranges::stable_sort(found, {}, [](const Record& record) { return record.outcome.latency_ms; });
    return found;
  }

  // If a large batch passes at no rate, only a batch of one is different enough, since there no request slows another.
  void try_batch_sizes(int threads) {
    for (const int size : halvings(goal_.most_batch_size)) {
      const Verdict verdict = challenge({threads, size, std::min(size, goal_.usual_encoder_batch_size)});
      if (verdict == Verdict::kHopeless && size > 1) challenge({threads, 1, 1});
      if (verdict == Verdict::kHopeless || verdict == Verdict::kTooSlow) return;
    }
  }

  void try_encoder_batch_sizes() {
    const auto wins = [this](int clips) {
      return clips >= 1 && clips <= best_.batch_size &&
             challenge({best_.threads, best_.batch_size, clips}) == Verdict::kWon;
    };
    const int usual = best_.encoder_batch_size;
    while (wins(2 * best_.encoder_batch_size)) {
    }
    while (best_.encoder_batch_size <= usual && wins(best_.encoder_batch_size / 2)) {
    }
  }

  // Near saturation a queue grows for longer than a trial lasts, and so passes although it would not hold. By Kingman's
  // approximation, waits are exponential with the mean load / (1 - load) * service time * (1 + its variance) / 2.
  double highest_safe_rate(double saturated_rate) const {
    const double tail = -std::log(1 - goal_.percentile) * (1 + kServiceVariance) / 2;
    return saturated_rate * std::min(kMostLoad, 1 / (1 + tail / (slack_seconds_ * saturated_rate)));
  }

  // A setting only has to be measured in full if it passes at a rate that the best so far did not reach.
  Verdict challenge(const Setting& setting) {
    const Outcome saturated = attempt(saturated_trial(goal_, setting)).outcome;
    if (!saturated.error.empty()) return Verdict::kFailed;
    const double floor = kLeastLoad * saturated.rate;
    double high = std::max(highest_safe_rate(saturated.rate), floor);
    double low = rate_ > 0 ? rate_ * kResolution : high;
    if (low > high) return high * kResolution < rate_ ? Verdict::kTooSlow : Verdict::kLost;

    bool high_has_failed = false;
    while (true) {
      const Record record = attempt(arrivals_trial(goal_, setting, low));
      if (!record.outcome.error.empty()) return Verdict::kFailed;
      if (record.passed()) break;
      if (rate_ > 0) return Verdict::kLost;
      high = std::exchange(low, low * kStepDown);
      high_has_failed = true;
      if (low < floor) return Verdict::kHopeless;
    }
    if (!high_has_failed && low < high && attempt(arrivals_trial(goal_, setting, high)).passed()) low = high;
    while (high > low * kResolution) {
      const double middle = std::sqrt(low * high);
      (attempt(arrivals_trial(goal_, setting, middle)).passed() ? low : high) = middle;
    }
    best_ = setting;
    rate_ = low;
    return Verdict::kWon;
  }

  // The best of many trials owes something to luck.
  std::optional<Record> confirm() const {
    for (int i = 0; i < kConfirmations; ++i) {
      Record record = attempt(confirmation_trial(goal_, best_, rate_ * std::pow(kRetreat, i), i));
      if (record.passed()) return record;
    }
    return std::nullopt;
  }

  Goal goal_;
  const RunTrial& run_;
  double slack_seconds_ = 0;  // for which a usual request may wait
  Setting best_;
  double rate_ = 0;  // at which it passed
};

}  // namespace

std::optional<Record> search(const Goal& goal, const RunTrial& run) { return Search(goal, run).run(); }

// A lone request that meets the limit says nothing of a rate, so such a trial counts only if there is no other.
// Trials that miss are stopped early, so their share of late requests says more than their latency.
std::optional<Record> closest(std::span<const Record> records) {
  auto missed = records | std::views::filter([](const Record& record) {
                  return record.outcome.error.empty() && !(record.trial.is_open_loop() && record.passed());
                });
  const auto found = std::ranges::min_element(missed, {}, [](const Record& record) {
    const auto& [trial, outcome] = record;
    const double late_share = static_cast<double>(outcome.late) / static_cast<double>(outcome.requests);
    return std::pair(!trial.is_open_loop(), trial.is_open_loop() ? late_share : outcome.latency_ms);
  });
  return found == missed.end() ? std::nullopt : std::optional(*found);
}

// A usual search. Batching is taken to gain half as much again, and the winner to run at half of saturation.
Estimate estimate(const Goal& goal, double request_seconds) {
  constexpr int kBisections = 5;
  const double saturated_rate = 1.5 / request_seconds;
  const Setting setting{goal.most_threads, goal.most_batch_size};
  const int lone = std::min(goal.most_threads, 2);
  const int settings = static_cast<int>(halvings(goal.most_batch_size).size()) + lone;
  const Trial middling = saturated_trial(goal, {.batch_size = setting.batch_size / 2});
  const double saturating = std::max(goal.least_seconds, static_cast<double>(middling.requests) / saturated_rate);
  const double arriving = arrivals_trial(goal, setting, saturated_rate / 2).seconds;
  return {.trials = lone + 2 * settings + kBisections,
          .seconds = 1.5 * lone * static_cast<double>(goal.clips) * request_seconds + settings * saturating +
                     (settings / 2.0 + kBisections + 2) * arriving};
}

}  // namespace ws::tune
