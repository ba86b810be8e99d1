// A plan with the evidence for it, as it is stored and reported.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "models/plan.h"
#include "models/wav2vec2_config.h"
#include "models/whisper_config.h"

namespace ws {

// The most mean KL divergence per token that a plan may have from the exact path.
inline constexpr double kDivergenceLimit = 0.005;

struct CheckedPlan {
  Plan plan;
  std::map<Padding, double> divergence;  // as the probe measured it; empty if there was none
  std::string checkpoint;                // a fingerprint of the weights; empty if the plan suits any
};

const char* name(Padding padding);

// One line, such as "int8 but for 3 layers, thinned padding (235 frames kept), KL 0.0012". wav2vec2 has no padding.
std::string describe(const CheckedPlan& checked, std::optional<Padding> padding);

nlohmann::json plan_to_json(const CheckedPlan& checked);
// Throws std::runtime_error or a JSON error that names the fault.
CheckedPlan plan_from_json(const nlohmann::json& json);

// Throws std::runtime_error if the plan names a layer or a frame that the model lacks.
void check_plan(const Plan& plan, const WhisperConfig& config);
void check_plan(const Plan& plan, const Wav2Vec2Config& config);

}  // namespace ws
