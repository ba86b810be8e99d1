// Our side's accuracy against that of another run of the same clips.
#pragma once

#include <optional>

#include "csrc/eval/clip_score.h"

namespace ws {

struct Accuracy {
  std::span<const ClipScore> clips;
  std::optional<double> loss;
};

// The "comparison" of docs/evaluation.md.
nlohmann::ordered_json compare(const Accuracy& ours, const Accuracy& other);

}  // namespace ws
