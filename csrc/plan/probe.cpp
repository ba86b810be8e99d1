#include "csrc/plan/probe.h"

#include <algorithm>
#include <optional>

#include "csrc/plan/harm.h"
#include "csrc/plan/judge.h"
#include "csrc/plan/sinks.h"
#include "csrc/plan/watcher.h"

namespace ws {
namespace {

constexpr std::array kPaddings = {Padding::kSilence, Padding::kZeroFeatures};

// Frames kept, in a window of 1,500.
struct Level {
  int32_t margin, sinks, spread;
};
constexpr std::array<Level, 4> kLevels = {{{8, 72, 72}, {20, 104, 104}, {40, 192, 192}, {80, 352, 384}}};
constexpr int64_t kUsualWindow = 1500;

// Clips are cut to these parts of a window in turn. Long ones alone have no padding, and would pass any thinning.
constexpr std::array<size_t, 4> kWindowParts = {4, 2, 4, 1};

// How many sixty-fourths of the products stay in 16 bits: of those with the largest errors, and of the encoder's first.
// The first ones' errors look small, but every later layer inherits them, and a deep encoder can amplify them.
struct Spared {
  int64_t worst, earliest;
  bool cross_cache = false;
};
constexpr std::array<Spared, 7> kSpared = {{{0, 0}, {1, 0}, {0, 2}, {0, 4}, {4, 4}, {4, 12}, {12, 12, true}}};

// The work for a clip that fills a fifth of the window, in multiplications of 8 bits. Those of 16 bits count twice.
// A step's weights are mostly waited for, so 30 tokens are priced as 150 rows.
double cost(Whisper model) {
  constexpr double kDecoderRows = 150;
  const WhisperConfig& config = model.config;
  double total = 0;
  for (const Padding padding : kPaddings) {
    const auto frames = static_cast<double>(
        keep_frames(model.plan.thinning_of(padding), config.audio_frames / 5, config.audio_frames).count());
    total += 2 * 2 * frames * frames * static_cast<double>(config.width * config.encoder_layers);
    for (const auto& [product, weight] : model.products()) {
      const bool encodes = product.starts_with("encoder") || product.ends_with(".kv_proj");
      total += (encodes ? frames : kDecoderRows) *
               static_cast<double>(weight->inputs * weight->outputs * (is_quantized(weight->precision) ? 1 : 2));
    }
  }
  return total;
}

class Probe {
 public:
  Probe(const Whisper& exact, const Speech& speech, const ProbeOptions& options)
      : exact_(exact),
        speech_(speech),
        options_(options),
        expected_(kExactWeight * 2 + (kExactWeight + 1) * std::ssize(speech)) {
    options_.progress(0, expected_);
    for (const Padding padding : kPaddings) {
      std::vector<Request> requests;
      for (size_t i = static_cast<size_t>(padding) % speech.size(); i < speech.size(); i += kPaddings.size()) {
        const size_t most = exact.config.window_samples() / kWindowParts[requests.size() % kWindowParts.size()];
        requests.push_back(
            probe_request(exact.config, std::span(speech[i]).first(std::min(most, speech[i].size())), padding));
      }
      judges_.try_emplace(padding, exact, requests, [this] { tick(); });
      if (options.thin) find_levels(padding);
    }
    weight_ = 1;
  }

  CheckedPlan search() {
    if (options_.quantized != nullptr) {
      if (const auto cheapest = thinnest(options_.quantized->plan, true)) return *cheapest;
    }
    // Thinning that fails by itself is not tried again.
    CheckedPlan best = thinnest(exact_.plan).value();
    for (auto& [padding, levels] : levels_) {
      const Thinning* passed = best.plan.thinning_of(padding);
      levels.erase(levels.begin(), passed != nullptr ? std::ranges::find(levels, *passed) : levels.end());
    }
    const auto could_win = [&](Plan plan) {
      for (const auto& [padding, levels] : levels_) {
        if (!levels.empty()) plan.thinning[padding] = levels.front();
      }
      return cost(model(plan)) < cost(model(best.plan));
    };
    // Each candidate costs a large model many seconds, so one that passes but is no better ends the search.
    for (const Spared& spared : kSpared) {
      if (options_.quantized == nullptr || !could_win(options_.quantized->plan)) break;
      const Plan plan = sparing(spared);
      const std::optional<CheckedPlan> found = could_win(plan) ? thinnest(plan) : std::nullopt;
      if (!found) continue;
      if (cost(model(found->plan)) >= cost(model(best.plan))) break;
      best = *found;
    }
    return best;
  }

 private:
  static constexpr int64_t kExactWeight = 4;  // in the progress, of a clip on the exact path

  // How many candidates will be tried is not known, so the end moves away when it is near.
  void tick() {
    done_ += weight_;
    if (done_ > expected_) expected_ += 2 * std::ssize(speech_);
    options_.progress(done_, expected_);
  }

  Whisper model(const Plan& plan) const { return assemble(exact_, options_.quantized, plan); }

  void find_levels(Padding padding) {
    const WhisperConfig& config = exact_.config;
    const auto start =
        std::span(speech_.front()).first(std::min<size_t>(speech_.front().size(), config.window_samples() / 20));
    const std::vector<int32_t> ranked = rank_padding(exact_, probe_request(config, start, padding));
    tick();
    const auto scaled = [&](int32_t frames) {
      return static_cast<int32_t>(std::max<int64_t>(1, frames * config.audio_frames / kUsualWindow));
    };
    for (const Level& level : kLevels) {
      std::vector<int32_t> sinks(ranked.begin(), ranked.begin() + scaled(level.sinks));
      std::ranges::sort(sinks);
      levels_[padding].push_back({scaled(level.margin), sinks, scaled(level.spread)});
    }
  }

  Plan sparing(const Spared& spared) {
    if (spared.worst > 0 && harms_.empty()) {
      harms_ = rank_harm(exact_, *options_.quantized, probe_request(exact_.config, speech_.front(), kPaddings[0]));
    }
    Plan plan = options_.quantized->plan;
    if (spared.cross_cache) plan.unquantized.insert(kCrossCache);
    WhisperWeights weights = exact_;
    const auto products = weights.products();
    for (int64_t i = 0; i < std::ssize(products); ++i) {
      if (i * 64 < spared.worst * std::ssize(products)) plan.unquantized.insert(harms_[i].product);
      if (i * 64 < spared.earliest * std::ssize(products)) plan.unquantized.insert(products[i].first);
    }
    return plan;
  }

  // `plan` with the fewest frames that pass, for each kind of padding; nothing if it fails with all of them too,
  // or with the first level if that is the only try.
  std::optional<CheckedPlan> thinnest(const Plan& plan, bool one_try = false) {
    CheckedPlan checked{.plan = plan};
    for (const Padding padding : kPaddings) {
      // Adopts that thinning, or none, if it passes.
      const auto passes = [&](const Thinning* thinning) {
        Plan trial = checked.plan;
        if (thinning != nullptr) trial.thinning[padding] = *thinning;
        if (thinning == nullptr && trial.precision == exact_.plan.precision) return true;
        const double divergence = judges_.at(padding).divergence(model(trial), options_.limit);
        if (divergence > options_.limit) return false;
        checked.plan = trial;
        checked.divergence[padding] = divergence;
        return true;
      };
      const std::vector<Thinning>& levels = levels_[padding];
      if (!levels.empty() && passes(&levels.front())) continue;
      if ((one_try && !levels.empty()) || !passes(nullptr)) return std::nullopt;
      for (size_t i = 1; i < levels.size(); ++i) {
        if (passes(&levels[i])) break;
      }
    }
    return checked;
  }

  const Whisper& exact_;
  const Speech& speech_;
  const ProbeOptions& options_;
  int64_t expected_;
  int64_t done_ = 0;
  int64_t weight_ = kExactWeight;
  std::map<Padding, Judge> judges_;
  std::map<Padding, std::vector<Thinning>> levels_;  // thinnest first
  std::vector<Harm> harms_;
};

}  // namespace

Whisper assemble(Whisper exact, const Whisper* quantized, const Plan& plan) {
  if (quantized != nullptr) {
    WhisperWeights twins = *quantized;
    auto twin = twins.products();
    for (size_t i = 0; const auto& [product, weight] : exact.products()) {
      if (plan.quantizes(product)) *weight = *twin[i].second;
      ++i;
    }
    if (plan.quantizes(kVocabulary)) exact.token_embeddings = twins.token_embeddings;
  }
  return {exact.config, exact, exact.ops, plan};
}

CheckedPlan probe(const Whisper& exact, const Speech& speech, const ProbeOptions& options) {
  return Probe(exact, speech, options).search();
}

}  // namespace ws
