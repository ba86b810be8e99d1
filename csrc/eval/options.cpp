#include "csrc/eval/options.h"

#include <cmath>

namespace ws {

std::vector<std::pair<std::string, std::string>> describe(const Side& side) {
  return {{"cache", side.cache == CacheKind::kStatic ? "static" : "dynamic"},
          {"graph", side.graph ? "on" : "off"},
          {"kernels", side.kernels == Kernels::kFused ? "fused" : "reference"},
          {"refill", side.refill ? "on" : "off"},
          {"precision", std::string(name(side.plan.precision))},
          {"padding", side.plan.thinning.contains(Padding::kSilence) ? "thinned" : "full"}};
}

Side dynamic_baseline(Precision precision) {
  return {
      .cache = CacheKind::kDynamic, .graph = false, .kernels = Kernels::kReference, .refill = false, .plan = precision};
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
  adopt(side.kernels, ours.kernels);
  adopt(side.refill, ours.refill);
  side.plan.unquantized = ours.plan.unquantized;
  adopt(side.plan.precision, ours.plan.precision);
  adopt(side.plan.thinning, ours.plan.thinning);
  if (steps.size() > 1) steps.back().side = ours;
  return steps;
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
