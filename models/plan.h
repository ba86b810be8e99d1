// Which shortcuts a model takes. csrc/plan finds out which ones a checkpoint can afford.
#pragma once

#include <map>
#include <set>
#include <string>

#include "kernels/precision.h"
#include "models/thinning.h"
#include "models/window.h"

namespace ws {

// In Plan::unquantized, the cross K/V cache.
inline constexpr const char* kCrossCache = "cross_cache";

struct Plan {
  Precision precision = Precision::kFp32;
  std::set<std::string> unquantized;     // products, by name, that stay in 16 bits beside a quantised precision
  std::map<Padding, Thinning> thinning;  // a kind of padding that is not here is kept whole

  Plan() = default;
  Plan(Precision plain) : precision(plain) {}  // NOLINT(google-explicit-constructor): a precision is the plainest plan

  bool quantizes(const std::string& name) const { return is_quantized(precision) && !unquantized.contains(name); }
  // Null if that padding is kept whole.
  const Thinning* thinning_of(Padding padding) const {
    return thinning.contains(padding) ? &thinning.at(padding) : nullptr;
  }
  bool operator==(const Plan&) const = default;
};

}  // namespace ws
