// A matrix in rotated int8, in a layout and with a rounding that no processor or back end changes.
#pragma once

#include "kernels/ops.h"

namespace ws {

// Each block of kRotation inputs in row r stands for scales[r] * values * H / sqrt(kRotation), where H is Sylvester's
// Hadamard matrix. Converted folders store this, so it must not change.
struct Int8Matrix {
  at::Tensor values;  // [outputs, inputs] int8, from -127 to 127
  at::Tensor scales;  // [outputs] fp32

  // From a CPU tensor of any float type. Rounds to the bit as the fused CPU kernels do.
  static Int8Matrix quantize(const at::Tensor& matrix);

  // The matrix that it stands for.
  at::Tensor restore(at::ScalarType dtype) const;

  Weight pack(Ops& ops, const at::Tensor& bias) const;
};

}  // namespace ws
