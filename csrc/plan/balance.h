// Quantised wav2vec2 weights whose inputs are balanced first.
//
// After the rotation, a product's error grows with the norms of its two operands. Some inputs are large and have small
// weights, or are nearly constant, and so add to the error but little to the result. Each is therefore scaled until it
// and its weights are alike in size, and behind a norm also centred. The weights and the bias undo both.
#pragma once

#include "csrc/plan/speech.h"
#include "models/wav2vec2.h"

namespace ws {

// `exact`, with the products that `plan` quantises made anew from `plain`: the same checkpoint in fp32, on the
// reference ops of the CPU. The inputs are measured on `speech`.
Wav2Vec2 quantize_balanced(Wav2Vec2 exact, Wav2Vec2Weights plain, const Plan& plan, const Speech& speech);

}  // namespace ws
