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
constexpr std::array<Level, 4> kLevels = {{{40, 72, 40}, {75, 112, 72}, {100, 224, 160}, {150, 384, 352}}};
constexpr int64_t kUsualWindow = 1500;

// Clips are cut to these parts of a window in turn. Long ones alone have no padding, and would pass any thinning.
constexpr std::array<size_t, 4> kWindowParts = {4, 2, 4, 1};

// Of the products, how many sixty-fourths stay in 16 bits.
constexpr std::array<int64_t, 6> kSpared = {0, 1, 2, 4, 8, 16};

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

  // Spares more and more layers, until that alone would cost more than the best plan so far.
  CheckedPlan search() {
    CheckedPlan best{.plan = exact_.plan};
    const auto consider = [&](Plan plan) {
      for (const auto& [padding, levels] : levels_) plan.thinning[padding] = levels.front();
      if (cost(model(plan)) >= cost(model(best.plan))) return false;
      const std::optional<CheckedPlan> found = thinnest(plan);
      if (found && cost(model(found->plan)) < cost(model(best.plan))) best = *found;
      return !found || found->plan != plan;
    };
    if (options_.quantized != nullptr) {
      for (const int64_t share : kSpared) {
        Plan plan = options_.quantized->plan;
        if (share > 0) plan.unquantized = most_harmed(share);
        if (!consider(plan)) return best;
      }
    }
    consider(exact_.plan);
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

  std::set<std::string> most_harmed(int64_t sixty_fourths) {
    if (harms_.empty()) {
      harms_ = rank_harm(exact_, *options_.quantized, probe_request(exact_.config, speech_.front(), kPaddings[0]));
    }
    std::set<std::string> products;
    for (int64_t i = 0; i * 64 < sixty_fourths * std::ssize(harms_); ++i) products.insert(harms_[i].product);
    return products;
  }

  // `plan` with the fewest frames that pass, for each kind of padding; nothing if all of them fail too.
  std::optional<CheckedPlan> thinnest(const Plan& plan) {
    CheckedPlan checked{.plan = plan};
    for (const Padding padding : kPaddings) {
      const auto passes = [&] {
        if (!is_quantized(plan.precision) && !checked.plan.thinning.contains(padding)) return true;
        const double divergence = judges_.at(padding).divergence(model(checked.plan), options_.limit);
        if (getenv("V"))
          fprintf(stderr, "%s: %s %.5f\n", name(padding), describe(checked, padding).c_str(), divergence);
        if (divergence <= options_.limit) checked.divergence[padding] = divergence;
        return divergence <= options_.limit;
      };
      const auto passes_thinned = [&](const Thinning& level) {
        checked.plan.thinning[padding] = level;
        return passes();
      };
      if (options_.thin && std::ranges::any_of(levels_.at(padding), passes_thinned)) continue;
      checked.plan.thinning.erase(padding);
      if (!passes()) return std::nullopt;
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
  }
  return {exact.config, exact, exact.ops, plan};
}

CheckedPlan probe(const Whisper& exact, const Speech& speech, const ProbeOptions& options) {
  return Probe(exact, speech, options).search();
}

}  // namespace ws
