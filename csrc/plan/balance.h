// wav2vec2's weights, rewritten so that they lose less to quantisation.
//
// After the rotation, a product's error grows with the norms of its two operands. Some inputs are large and have small
// weights, or are nearly constant, and so add to the error but little to the result. Each is therefore scaled until it
// and its weights are alike in size, and behind a norm also centred. Each also gets a random sign: GELU's outputs are
// nearly all positive, and the rotation would add a block of them up into one outlier, which sets the row's step.
// The weights and the bias undo all three.
#pragma once

#include "csrc/plan/speech.h"
#include "models/checkpoint.h"
#include "models/wav2vec2.h"

namespace ws {

// Raise it when the rewriting changes, so that cached weights and plans are made again.
inline constexpr int kBalanceVersion = 2;

// The tensors of `original`, balanced for the products that `plan` quantises. `exact` is the same checkpoint without
// quantisation, and its inputs are measured on `speech`.
TensorSource balanced(TensorSource original, Wav2Vec2 exact, const Plan& plan, const Speech& speech);

// The same on the built-in speech, so that the weights depend on the plan alone. Needs the checkpoint alive.
TensorSource balanced(const Checkpoint& checkpoint, const Wav2Vec2Config& config, Ops& ops, const Plan& plan);

}  // namespace ws
