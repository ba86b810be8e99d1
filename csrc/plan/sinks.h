#pragma once

#include "csrc/engine/request.h"
#include "models/whisper.h"

namespace ws {

// The positions of a short request's padding, by the attention that they draw, most first. `model` keeps them all.
std::vector<int32_t> rank_padding(const Whisper& model, const Request& request);

}  // namespace ws
