#include "csrc/engine/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ws {
namespace {

// The tokens after the prompt and before `end`, of which `beam` holds the last.
Hypothesis trace(const Ticket& ticket, const SlotContents& slot, int64_t beam, int64_t end) {
  const int64_t first = ticket.first_state.prompt_length;
  Hypothesis path{.tokens = std::vector<int32_t>(end - first), .log_probs = std::vector<float>(end - first)};
  for (int64_t index = end - 1; index >= first; --index) {
    const int64_t place = beam * slot.columns + index;
    path.tokens[index - first] = slot.tokens[place];
    path.log_probs[index - first] = slot.log_probs[place];
    if (ticket.rules.searches_beams()) beam = slot.parents[place] - slot.first_sequence;
  }
  return path;
}

// The finished list of a beam search, which openai-whisper fills up with the best running beams; or every sequence.
std::vector<Hypothesis> collect(const Ticket& ticket, const SlotContents& slot) {
  std::vector<Hypothesis> paths;
  for (const Finished& entry : slot.finished) {
    if (entry.merit == -INFINITY) break;
    Hypothesis& path = paths.emplace_back(trace(ticket, slot, entry.parent - slot.first_sequence, entry.index));
    path.tokens.push_back(entry.last.token);
    path.log_probs.push_back(entry.last.log_prob);
    path.looped = slot.state.front().looped != 0;
  }
  if (ticket.rules.method == Method::kTransformersBeams && !paths.empty()) return paths;
  for (int64_t beam = 0; std::ssize(paths) < ticket.rules.beams && beam < ticket.rules.beams; ++beam) {
    const Sequence& state = slot.state[beam];
    if (state.log_prob == -INFINITY) break;
    paths.push_back(trace(ticket, slot, beam, state.known - (ticket.aligned_frames > 0 ? 1 : 0)));
    paths.back().looped = state.looped != 0;
  }
  return paths;
}

void complete(Hypothesis& path, const Ticket& ticket, int32_t end_token) {
  const bool ended = !path.tokens.empty() && path.tokens.back() == end_token;
  path.hit_limit = !ended && !path.tokens.empty();
  path.looped = path.looped && !ended;
  if (ended) path.tokens.pop_back();
  path.log_prob = std::accumulate(path.log_probs.begin(), path.log_probs.end(), 0.0);
  const auto length = static_cast<double>(path.tokens.size());
  if (ticket.dialect == Dialect::kTransformers) {
    path.score = path.log_prob / std::pow(std::max(length + (ended ? 1 : 0), 1.0), ticket.length_penalty.value_or(1));
  } else if (ticket.length_penalty) {
    path.score = path.log_prob / std::pow((5 + length) / 6, *ticket.length_penalty);
  } else {
    path.score = path.log_prob / std::max(length, 1.0);
  }
}

std::vector<std::pair<int32_t, float>> language_probs(std::span<const float> logits, const SpecialTokens& special) {
  const float peak = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - peak);
  std::vector<std::pair<int32_t, float>> probs;
  auto logit = logits.begin();
  for (const auto& [code, token] : special.languages) {
    if (*logit > -INFINITY) probs.emplace_back(token, static_cast<float>(std::exp(*logit - peak) / total));
    ++logit;
  }
  return probs;
}

}  // namespace

Result make_result(const Ticket& ticket, const SlotContents& slot, const SpecialTokens& special) {
  Result result;
  result.id = ticket.id;
  result.prompt.assign(slot.tokens, slot.tokens + ticket.first_state.prompt_length);
  result.failed = std::isnan(slot.state.front().no_speech_prob) ||
                  std::ranges::any_of(slot.state, [](const Sequence& state) { return !(state.log_prob < INFINITY); });
  if (result.failed) return result;

  // A request that generates nothing never forks.
  const bool forked = slot.state.front().known > ticket.first_state.prompt_length;
  std::vector<Hypothesis> paths = forked ? collect(ticket, slot) : std::vector<Hypothesis>(1);
  for (Hypothesis& path : paths) complete(path, ticket, special.end);
  result.failed =
      paths.empty() || std::ranges::any_of(paths, [](const Hypothesis& path) { return !std::isfinite(path.log_prob); });
  if (result.failed) return result;

  // A loop is the likeliest text there is, so among samples it would always win.
  const bool loops_lose = ticket.rules.method == Method::kSampling;
  std::ranges::stable_sort(paths, {},
                           [&](const Hypothesis& path) { return std::pair(loops_lose && path.looped, -path.score); });
  paths.resize(std::clamp<int64_t>(ticket.hypotheses, 1, std::ssize(paths)));
  static_cast<Hypothesis&>(result) = std::move(paths.front());
  result.runners_up.assign(paths.begin() + 1, paths.end());
  result.no_speech_prob = slot.state.front().no_speech_prob;
  if (ticket.rules.language_index > 0) result.language_probs = language_probs(slot.language_logits, special);
  return result;
}

}  // namespace ws
