// wav2vec2's weights, rewritten so that they lose less to quantisation.
//
// After the rotation, a product's error grows with the norms of its two operands. Some inputs are large and have small
// weights, or are nearly constant, and so add to the error but little to the result. Each is therefore scaled until it
// and its weights are alike in size, and behind a norm also centred. The weights and the bias undo both.
#pragma once

#include "csrc/plan/speech.h"
#include "models/checkpoint.h"
#include "models/wav2vec2.h"

namespace ws {

// The tensors of `original`, balanced for the products that `plan` quantises. `exact` is the same checkpoint without
// quantisation, and its inputs are measured on `speech`.
TensorSource balanced(TensorSource original, Wav2Vec2 exact, const Plan& plan, const Speech& speech);

// The same on the built-in speech, so that the weights depend on the plan alone. Needs the checkpoint alive.
TensorSource balanced(const Checkpoint& checkpoint, const Wav2Vec2Config& config, Ops& ops, const Plan& plan);

}  // namespace ws
