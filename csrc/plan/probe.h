// Finds the cheapest plan that stays close to the exact path. Costs are counted and not timed, so a run repeats.
#pragma once

#include <functional>

#include "csrc/plan/checked_plan.h"
#include "csrc/plan/speech.h"
#include "models/whisper.h"

namespace ws {

struct ProbeOptions {
  const Whisper* quantized = nullptr;  // the same checkpoint on the same ops; without it, only thinning is tried
  bool thin = true;
  double limit = kDivergenceLimit;
  std::function<void(int64_t done, int64_t expected)> progress = [](int64_t, int64_t) {};
};

// `exact` keeps its padding. The result has its precision if quantisation does not pay.
CheckedPlan probe(const Whisper& exact, const Speech& speech, const ProbeOptions& options);

// `plan`, from the weights of those two models.
Whisper assemble(Whisper exact, const Whisper* quantized, const Plan& plan);

}  // namespace ws
