// What the options can still change about a converted folder's plan, whose precisions its weights have settled.
#pragma once

#include "csrc/plan/load.h"

namespace ws {

// `stored`, without its thinning if the options ask for the full padding. Throws, naming the option, for one that needs
// the original weights.
CheckedPlan converted_plan(CheckedPlan stored, const PlanOptions& options);

// Throws unless `wanted` has the same products in int8 as `stored`.
void check_suits_converted(const Plan& wanted, const Plan& stored);

}  // namespace ws
