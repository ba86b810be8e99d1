#include "csrc/tune/search.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace ws::tune {
namespace {

// Nearer to saturation, a queue takes longer to grow than a trial lasts, and so passes although it would not hold.
constexpr double kMostLoad = 0.9;
constexpr double kLeastLoad = 1.0 / 16;  // lower rates take long to try, and serve nobody
constexpr double kResolution = 1.1;      // rates, and settings, that are closer than this are not told apart
constexpr double kRetreat = 0.85;        // of the rate, after a confirmation has failed
constexpr int kConfirmations = 5;

class Search {
 public:
  Search(const Goal& goal, const RunTrial& run) : goal_(goal), run_(run) {}

  std::optional<Record> run() {
    const std::vector<int> threads = promising_threads();
    if (threads.empty()) return std::nullopt;
    best_.threads = threads.front();
    for (const int batch_size : halvings(goal_.most_batch_size)) {
      if (challenge({threads.front(), batch_size, 1}) == Verdict::kTooSlow) break;  // and smaller batches are slower
    }
    if (rate_ > 0) widen_encoder();
    for (const int count : threads | std::views::drop(1)) {
      challenge({count, best_.batch_size, best_.encoder_batch_size});
    }
    return confirm();
  }

 private:
  enum class Verdict { kWon, kLost, kTooSlow, kFailed };

  Record attempt(const Trial& trial) const { return {trial, run_(trial)}; }

  // Those with which a lone request meets the limit, the quickest first. It goes down only while fewer are quicker.
  std::vector<int> promising_threads() const {
    std::vector<std::pair<double, int>> found;
    double least_ms = std::numeric_limits<double>::infinity();
    for (const int threads : halvings(goal_.most_threads)) {
      const Outcome outcome = attempt(alone_trial(goal_, {.threads = threads})).outcome;
      if (!outcome.error.empty()) continue;
      if (outcome.latency_ms <= goal_.max_latency_ms) found.emplace_back(outcome.latency_ms, threads);
      if (outcome.latency_ms > least_ms * kResolution) break;
      least_ms = std::min(least_ms, outcome.latency_ms);
    }
    std::ranges::sort(found);
    const auto counts = std::views::values(found);
    return {counts.begin(), counts.end()};
  }

  void widen_encoder() {
    for (const int clips : halvings(best_.batch_size) | std::views::reverse | std::views::drop(1)) {
      if (challenge({best_.threads, best_.batch_size, clips}) != Verdict::kWon) return;
    }
  }

  // A setting only has to be measured in full if it passes at a rate that the best so far did not reach.
  Verdict challenge(const Setting& setting) {
    const Outcome saturated = attempt(saturated_trial(goal_, setting)).outcome;
    if (!saturated.error.empty()) return Verdict::kFailed;
    most_rate_ = std::max(most_rate_, saturated.rate);
    double high = kMostLoad * saturated.rate;
    double low = rate_ > 0 ? rate_ * kResolution : high / 2;
    if (low > high) return Verdict::kTooSlow;

    bool high_has_failed = false;
    while (true) {
      const Record record = attempt(arrivals_trial(goal_, setting, low));
      if (!record.outcome.error.empty()) return Verdict::kFailed;
      if (record.passed()) break;
      if (rate_ > 0) return Verdict::kLost;
      high = std::exchange(low, low / 2);
      high_has_failed = true;
      if (low < kLeastLoad * kMostLoad * most_rate_) return ++hopeless_ < 2 ? Verdict::kLost : Verdict::kTooSlow;
    }
    if (!high_has_failed && attempt(arrivals_trial(goal_, setting, high)).passed()) low = high;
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
    for (int i = 0; rate_ > 0 && i < kConfirmations; ++i) {
      Record record = attempt(confirmation_trial(goal_, best_, rate_ * std::pow(kRetreat, i), i));
      if (record.passed()) return record;
    }
    return std::nullopt;
  }

  const Goal& goal_;
  const RunTrial& run_;
  Setting best_;
  double rate_ = 0;       // at which it passed
  double most_rate_ = 0;  // of any setting, saturated
  int hopeless_ = 0;      // settings that passed at no rate
};

}  // namespace

std::optional<Record> search(const Goal& goal, const RunTrial& run) { return Search(goal, run).run(); }

// A lone request that meets the limit says nothing of a rate, so such a trial counts only if there is no other.
std::optional<Record> closest(std::span<const Record> records) {
  auto measured = records | std::views::filter([](const Record& record) { return record.outcome.error.empty(); });
  const auto found = std::ranges::min_element(measured, {}, [](const Record& record) {
    return std::pair(!record.trial.is_open_loop(), record.outcome.latency_ms);
  });
  return found == measured.end() ? std::nullopt : std::optional(*found);
}

// A usual search. Batching is taken to gain half as much again, and the winner to run at half of saturation.
Estimate estimate(const Goal& goal, double request_seconds) {
  constexpr int kBisections = 5;
  const double saturated_rate = 1.5 / request_seconds;
  const Setting setting{goal.most_threads, goal.most_batch_size};
  const int lone = std::min(goal.most_threads, 2);
  const int settings = static_cast<int>(halvings(goal.most_batch_size).size()) + lone;
  const double saturating = std::max(
      goal.least_seconds,
      static_cast<double>(saturated_trial(goal, {.batch_size = setting.batch_size / 2}).requests) / saturated_rate);
  const double arriving = arrivals_trial(goal, setting, saturated_rate / 2).seconds;
  return {.trials = lone + 2 * settings + kBisections,
          .seconds = 1.5 * lone * static_cast<double>(goal.clips) * request_seconds + settings * saturating +
                     (settings / 2.0 + kBisections + 2) * arriving};
}

}  // namespace ws::tune
