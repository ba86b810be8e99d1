// wav2vec2's weights, packed for one back end. Wav2Vec2Encoder runs them.
#pragma once

#include <functional>
#include <vector>

#include "models/layers.h"
#include "models/plan.h"
#include "models/wav2vec2_config.h"

namespace ws {

struct Wav2Vec2 {
  static Wav2Vec2 load(const std::filesystem::path& folder, Ops& ops, const Plan& plan);

  Wav2Vec2Config config;
  Ops& ops;
  Plan plan;
};

}  // namespace ws
