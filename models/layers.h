// The parts that every transformer layer is made of.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/memory.h"
#include "kernels/ops.h"

namespace ws {

// Four sizes to an octave from `smallest`, a power of two, so that a library's products, which cannot skip rows, waste
// a fifth at most.
inline int64_t bucket_of(int64_t rows, int64_t smallest) {
  const auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(std::max(rows, smallest)) / 4);
  return std::max(smallest, (rows + step - 1) / step * step);
}

// A pre-norm residual block: x += out(f(in(norm(x)))), where f is attention or GELU.
struct Block {
  Norm norm;
  Weight in;
  Weight out;
};

// The buffers that a stack of layers works in. A smaller bucket uses the first rows of each.
struct Activations {
  at::Tensor x;         // [rows, width] fp32: the residual stream
  at::Tensor attended;  // [rows, width]
  at::Tensor wide;      // [rows, any]: the output of a Block's `in`

  static Activations allocate(int64_t rows, int64_t width, int64_t hidden, at::ScalarType dtype, at::Device device) {
    return {ws::allocate({rows, width}, at::kFloat, device), ws::allocate({rows, width}, dtype, device),
            ws::allocate({rows, std::max(hidden, 3 * width)}, dtype, device)};
  }

  Activations first(int64_t rows) const {
    return {x.narrow(0, 0, rows), attended.narrow(0, 0, rows), wide.narrow(0, 0, rows)};
  }

  // Returns weight(fusion.norm(x)), which lives until the next call.
  at::Tensor project(Ops& ops, const Weight& weight, const Fusion& fusion) const {
    at::Tensor out = wide.view(-1).narrow(0, 0, x.size(0) * weight.outputs).view({x.size(0), weight.outputs});
    ops.linear(out, x, weight, fusion);
    return out;
  }

  // attend(out, projected) is the attention op.
  template <class Attend>
  void attention(Ops& ops, const Block& block, const at::Tensor& live_rows, const Attend& attend) const {
    attend(attended, project(ops, block.in, {.norm = block.norm, .live_rows = live_rows}));
    ops.linear(x, attended, block.out, {.residual = true, .live_rows = live_rows});
  }

  void mlp(Ops& ops, const Block& block, const at::Tensor& live_rows) const {
    const at::Tensor hidden = project(ops, block.in, {.norm = block.norm, .gelu = true, .live_rows = live_rows});
    ops.linear(x, hidden, block.out, {.residual = true, .live_rows = live_rows});
  }
};

}  // namespace ws
