#include "csrc/eval/options.h"

#include <cmath>

namespace ws {

std::vector<std::pair<std::string, std::string>> describe(const Side& side) {
  const std::pair graph{"graph", side.graph ? "on" : "off"};
  const std::pair kernels{"kernels", side.kernels == Kernels::kFused ? "fused" : "reference"};
  const std::pair precision{"precision", std::string(name(side.plan.precision))};
  if (side.family == Family::kWav2Vec2) {
    const char* fused = side.kernels == Kernels::kFused ? "fused" : "sdpa";
    return {graph, kernels, {"attention", side.fused_attention ? fused : "unfused"}, precision};
  }
  return {{"cache", side.cache == CacheKind::kStatic ? "static" : "dynamic"},
          graph,
          kernels,
          {"refill", side.refill ? "on" : "off"},
          precision,
          {"padding", side.plan.thinning.contains(Padding::kSilence) ? "thinned" : "full"}};
}

Side dynamic_baseline(Precision precision, Family family) {
  Side side{.family = family, .graph = false, .kernels = Kernels::kReference, .plan = precision};
  if (family == Family::kWhisper) {
    side.cache = CacheKind::kDynamic;
    side.refill = false;
  }
  return side;
}

std::vector<AblationStep> ablation_steps(const Side& baseline, const Side& ours) {
  std::vector<AblationStep> steps = {{"baseline", baseline}};
  Side side = baseline;
  const auto adopt = [&](auto& setting, const auto& value) {
    setting = value;
    const auto before = describe(steps.back().side);
    const auto after = describe(side);
    const auto changed = std::ranges::mismatch(before, after).in2;
    if (changed != after.end()) steps.push_back({changed->first + " " + changed->second, side});
  };
  adopt(side.cache, ours.cache);
  adopt(side.graph, ours.graph);
  // Attention is left out of the fused kernels at first, so that the next step is its gain alone.
  if (side.family == Family::kWav2Vec2 && side.kernels != ours.kernels) side.fused_attention = false;
  adopt(side.kernels, ours.kernels);
  if (!side.fused_attention) steps.back().change += " but for attention";
  adopt(side.fused_attention, ours.fused_attention);
  adopt(side.refill, ours.refill);
  side.plan.unquantized = ours.plan.unquantized;
  adopt(side.plan.precision, ours.plan.precision);
  adopt(side.plan.thinning, ours.plan.thinning);
  if (steps.size() > 1) steps.back().side = ours;
  return steps;
}

void check_family(const EvalOptions& options, Family family) {
  const auto only_for = [&](Family owner, bool is_asked, const std::string& option) {
    if (!is_asked || owner == family) return;
    throw std::runtime_error(option + (owner == Family::kWhisper ? " is only for Whisper, and this is a wav2vec2 model"
                                                                 : " is only for wav2vec2 models"));
  };
  only_for(Family::kWhisper, options.task != Task::kTranscribe, "--task translate");
  only_for(Family::kWhisper, options.language == "auto", "--language auto");
  only_for(Family::kWhisper, options.max_length.has_value(), "--max-length");
  only_for(Family::kWhisper, options.beam_size != 1, "--beam-size");
  only_for(Family::kWhisper, options.side.cache != CacheKind::kStatic, "--cache");
  only_for(Family::kWhisper, !options.side.refill, "--refill");
  only_for(Family::kWav2Vec2, !options.side.fused_attention, "--attention");
}

void check_limits_apply(const EvalOptions& options) {
  const auto& [speedup, wer, loss, loops] = options.limits;
  const auto require = [](bool holds, const char* fault) {
    if (!holds) throw std::runtime_error(fault);
  };
  require(!speedup || (std::isfinite(*speedup) && *speedup > 0), "--min-speedup must be a positive number");
  require(!wer || std::isfinite(*wer), "--max-wer-increase must be a finite number");
  require(!loss || std::isfinite(*loss), "--max-loss-increase must be a finite number");
  require(!speedup || options.baseline, "--min-speedup needs the baseline, so it cannot go with --no-baseline");
  require(!loss || options.loss, "--max-loss-increase cannot go with --no-loss");
  require(!(wer || loss || loops) || options.baseline || !options.compare_to.empty(),
          "with --no-baseline, a limit on accuracy needs --compare-to");
}

}  // namespace ws
