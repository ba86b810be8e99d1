#include "csrc/ctc/trellis.h"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

namespace ws::ctc {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr uint8_t kPassedOver = 4;  // beside how many states back the frame before was: 0, 1 or 2

// In several chains, which the compiler may not make by itself for floats.
float least_of(std::span<const float> values) {
  std::array<float, 16> least{};
  least.fill(kNever);
  for (; values.size() >= least.size(); values = values.subspan(least.size())) {
    for (size_t i = 0; i < least.size(); ++i) least[i] = std::min(least[i], values[i]);
  }
  for (const float value : values) least[0] = std::min(least[0], value);
  return std::ranges::min(least);
}

}  // namespace

// How each state of a frame's band was reached.
struct Trellis::Step {
  int64_t first = 0;
  std::vector<uint8_t> moves;
};

Trellis::Trellis(std::span<const std::vector<int32_t>> words, int32_t blank, int64_t vocabulary, TrellisOptions options)
    : options_(options), gap_(static_cast<int32_t>(vocabulary)), tokens_{gap_}, gaps_{0} {
  for (const std::vector<int32_t>& word : words) {
    for (const int32_t token : word) tokens_.insert(tokens_.end(), {token, blank});
    tokens_.back() = gap_;
    gaps_.push_back(static_cast<int32_t>(tokens_.size() - 1));
  }
  for (size_t i = 0; i < tokens_.size(); ++i) {
    follows_gap_.push_back(i >= 1 && tokens_[i - 1] == gap_ ? 1 : 0);
    leap_costs_.push_back(i >= 2 && i % 2 == 1 && tokens_[i] != tokens_[i - 2] ? 0 : kNever);
  }
  band_.totals.resize(std::min(options_.band, std::ssize(tokens_)), kNever);
  band_.totals[0] = 0;
  pass_over_words(band_, nullptr);
}

std::span<const std::pair<int32_t, float>> Trellis::costs_in(int64_t frame) const {
  const int64_t end = frame + 1 < std::ssize(frames_) ? frames_[frame + 1].first_cost : std::ssize(costs_);
  return std::span(costs_).first(end).subspan(frames_[frame].first_cost);
}

float Trellis::cost(int64_t frame, int32_t token) const {
  for (const auto& [listed, cost] : costs_in(frame)) {
    if (listed == token) return cost;
  }
  return options_.mismatch;
}

void Trellis::add(const Frame& frame) {
  if (std::ssize(frames_) % options_.block == 0) block_starts_.push_back(band_);
  frames_.push_back({std::ssize(costs_), frame.pause, frame.is_mid_word});
  costs_.insert(costs_.end(), frame.costs.begin(), frame.costs.end());
  advance(band_, std::ssize(frames_) - 1, nullptr);
}

void Trellis::advance(Band& band, int64_t frame, Step* step) const {
  follow_cheapest(band);
  std::vector<float> costs(gap_ + 1, options_.mismatch);
  for (const auto& [token, cost] : costs_in(frame)) costs[token] = cost;
  costs[gap_] = std::min(frames_[frame].pause, options_.filler);
  const float intrusion = frames_[frame].is_mid_word ? options_.intrusion : 0;
  if (step != nullptr) *step = {band.first, std::vector<uint8_t>(band.totals.size())};

  // Each loop is free of branches, so that it is vectorised.
  const int64_t size = std::ssize(band.totals);
  std::vector<float> before(2, kNever);
  before.insert(before.end(), band.totals.begin(), band.totals.end());
  const float* follows_gap = &follows_gap_[band.first];
  const float* leap_costs = &leap_costs_[band.first];
  const int32_t* tokens = &tokens_[band.first];
  const float* stay = &before[2];
  const auto next = [=](int64_t i) { return stay[i - 1] + follows_gap[i] * intrusion; };
  const auto leap = [=](int64_t i) { return stay[i - 2] + follows_gap[i] * intrusion + leap_costs[i]; };
  float* totals = band.totals.data();
  for (int64_t i = 0; i < size; ++i) totals[i] = std::min(stay[i], std::min(next(i), leap(i)));
  if (step != nullptr) {
    uint8_t* moves = step->moves.data();
    for (int64_t i = 0; i < size; ++i) moves[i] = int{totals[i] != stay[i]} * (1 + int{totals[i] != next(i)});
  }
  for (int64_t i = 0; i < size; ++i) totals[i] += costs[tokens[i]];
  pass_over_words(band, step);
}

void Trellis::pass_over_words(Band& band, Step* step) const {
  const int64_t end = band.first + std::ssize(band.totals);
  for (auto gap = std::ranges::lower_bound(gaps_, band.first); gaps_.end() - gap > 1 && gap[1] < end; ++gap) {
    const float total = band.totals[gap[0] - band.first] + options_.omission * static_cast<float>(gap[1] - gap[0]) / 2;
    if (total >= band.totals[gap[1] - band.first]) continue;
    band.totals[gap[1] - band.first] = total;
    if (step != nullptr) step->moves[gap[1] - band.first] = kPassedOver;
  }
}

// A third of the band stays behind the cheapest state. Totals count from that state's, so that they stay exact.
void Trellis::follow_cheapest(Band& band) const {
  std::vector<float>& totals = band.totals;
  const auto cheapest = std::ranges::find(totals, least_of(totals));
  const int64_t room = std::ssize(tokens_) - band.first - std::ssize(totals);
  const int64_t shift = std::clamp<int64_t>(cheapest - totals.begin() - std::ssize(totals) / 3, 0, room);
  for (const float least = *cheapest; float& total : totals) total -= least;
  std::fill(std::shift_left(totals.begin(), totals.end(), shift), totals.end(), kNever);
  band.first += shift;
}

std::vector<int32_t> Trellis::best_path() const {
  // Whatever follows the last state is passed over.
  const auto ending = [&](int64_t state) {
    const int64_t omitted = (gaps_.back() - state) / 2;
    const float total = band_.totals[state - band_.first];
    const bool cuts_word = tokens_[state + state % 2] != gap_;
    return std::tuple(total == kNever, cuts_word,
                      total + (omitted > 0 ? options_.omission * static_cast<float>(omitted) : 0));
  };
  int64_t state = band_.first;
  for (int64_t other = state; other < band_.first + std::ssize(band_.totals); ++other) {
    if (ending(other) < ending(state)) state = other;
  }

  std::vector<int32_t> path(frames_.size());
  std::vector<Step> steps(options_.block);
  for (int64_t block = std::ssize(block_starts_) - 1; block >= 0; --block) {
    const int64_t begin = block * options_.block;
    const int64_t end = std::min(begin + options_.block, std::ssize(frames_));
    Band band = block_starts_[block];
    for (int64_t frame = begin; frame < end; ++frame) advance(band, frame, &steps[frame - begin]);
    for (int64_t frame = end - 1; frame >= begin; --frame) {
      const auto& [first, moves] = steps[frame - begin];
      while (moves[state - first] == kPassedOver) state = *(std::ranges::lower_bound(gaps_, state) - 1);
      path[frame] = static_cast<int32_t>(state);
      state -= moves[state - first];
    }
  }
  return path;
}

}  // namespace ws::ctc
