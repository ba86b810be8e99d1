#pragma once

#include "csrc/engine/request.h"
#include "models/whisper.h"

namespace ws {

struct Harm {
  std::string product;
  double error = 0;  // the mean over its rows of the squared relative error that quantisation gives its output
};

// Runs `exact` on the request, and each of its products in `quantized` beside it. The worst come first.
std::vector<Harm> rank_harm(Whisper exact, Whisper quantized, const Request& request);

}  // namespace ws
