#include "csrc/plan/converted_plan.h"

#include <fmt/format.h>

namespace ws {
namespace {

[[noreturn]] void refuse(const std::string& option) {
  throw std::runtime_error(option + " needs the original checkpoint, but this model was converted to int8");
}

std::set<std::string> spared_products(Plan plan) {
  plan.unquantized.erase(kCrossCache);
  return std::move(plan.unquantized);
}

}  // namespace

CheckedPlan converted_plan(CheckedPlan stored, const PlanOptions& options) {
  if (options.precision && *options.precision != stored.plan.precision) {
    refuse(fmt::format("--precision {}", name(*options.precision)));
  }
  if (!options.calibration.empty()) refuse("--calibrate");
  if (!options.thin_padding.value_or(!options.precision) && !stored.plan.thinning.empty()) {
    stored.plan.thinning.clear();
    stored.divergence.clear();
  }
  return stored;
}

void check_suits_converted(const Plan& wanted, const Plan& stored) {
  if (wanted.precision != stored.precision) refuse(fmt::format("a --plan for {}", name(wanted.precision)));
  if (spared_products(wanted) != spared_products(stored)) refuse("a --plan that leaves other layers unquantized");
}

}  // namespace ws
