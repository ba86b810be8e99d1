// Tensor idioms that several reference ops share.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/where.h>

#include <limits>
#include <utility>

#include "kernels/operands.h"

namespace ws::reference {

inline constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

inline at::Tensor iota(int64_t count, const at::Tensor& beside) {
  return at::arange(count, beside.options().dtype(at::kLong));
}

// `x` with zeros after its last row, up to a multiple of `step` rows.
inline at::Tensor pad_rows(const at::Tensor& x, int64_t step) {
  const int64_t missing = (step - x.size(0) % step) % step;
  return missing == 0 ? x : at::constant_pad_nd(x, {0, 0, 0, missing});
}

// Symmetric int8 or fp8 along the last dimension: the values, and the fp32 scales with that dimension kept.
inline std::pair<at::Tensor, at::Tensor> quantize(const at::Tensor& x, at::ScalarType dtype) {
  const at::Tensor wide = x.to(at::kFloat);
  const at::Tensor scales = wide.abs().amax(-1, true) / (dtype == at::kChar ? kInt8Limit : kFp8Limit);
  const at::Tensor scaled = wide / scales.clamp_min(std::numeric_limits<float>::min());
  return {(dtype == at::kChar ? scaled.round() : scaled).to(dtype), scales};
}

// For each clip and each of `max_frames`, flattened: its row, and whether the clip has that frame. If not, the row is
// the clip's first, since a mask could not hide another clip's NaN.
inline std::pair<at::Tensor, at::Tensor> clip_rows(const Clips& clips) {
  const at::Tensor frame = iota(clips.max_frames, clips.start);
  const at::Tensor live = frame < clips.frames.unsqueeze(1);
  return {((clips.start * (clips.frames > 0)).unsqueeze(1) + frame * live).flatten(), live.flatten()};
}

// target[index[i]] = values[i] wherever live[i]. Dropping the other entries would make a shape depend on data, so
// they repeat a live entry's write instead, or rewrite what is there if none is live.
inline void put_where(const at::Tensor& target, const at::Tensor& index, const at::Tensor& values,
                      const at::Tensor& live) {
  const at::Tensor source = at::where(live, iota(live.size(0), live), live.to(at::kInt).argmax());
  const at::Tensor place = index.index_select(0, source).to(at::kLong).clamp(0, target.size(0) - 1);
  target.index_copy_(
      0, place,
      at::where(live.any(), values.index_select(0, source).to(target.dtype()), target.index_select(0, place)));
}

}  // namespace ws::reference
