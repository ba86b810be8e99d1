// Small operands for comparing ops with their twins, in the first-use check and in the tests.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/ops.h"

namespace ws::check {

inline constexpr int kHeads = 2;
inline constexpr int kWidth = kHeads * kHeadSize;

// The largest relative error of a row, so that one wrong row cannot hide among many right ones. NaN if any is NaN.
inline double row_error(const at::Tensor& actual, const at::Tensor& expected) {
  const at::Tensor wanted = expected.cpu().to(at::kDouble);
  const at::Tensor difference = actual.cpu().to(at::kDouble) - wanted;
  return (difference.norm(2, -1) / wanted.norm(2, -1).clamp_min(1e-30)).max().item<double>();
}

// A copy on the device of `ops`.
inline at::Tensor on(const Ops& ops, const at::Tensor& tensor) {
  return tensor.to(ops.device(), tensor.scalar_type(), false, true);
}

inline at::Tensor ints(const Ops& ops, const std::vector<int32_t>& values) { return on(ops, at::tensor(values)); }

// An output full of NaN, so that an element that is not written fails.
inline at::Tensor poisoned(const Ops& ops, at::IntArrayRef shape, at::ScalarType dtype) {
  return on(ops, at::full(shape, NAN, dtype));
}

// Clips of these lengths, back to back. Clip c goes to audio slot c.
inline Clips packed_clips(const Ops& ops, const std::vector<int32_t>& frames, const at::Tensor& bias,
                          bool whole = false) {
  const at::Tensor lengths = at::tensor(frames);
  return {.start = on(ops, (lengths.cumsum(0) - lengths).to(at::kInt)),
          .frames = on(ops, lengths),
          .audio = on(ops, at::arange(lengths.size(0), at::kInt)),
          .key_bias = on(ops, bias),
          .max_frames = *std::ranges::max_element(frames),
          .whole = whole};
}

// Each row attends to the audio slot with the number of its sequence slot.
inline Rows make_rows(const Ops& ops, const std::vector<int32_t>& slots, const std::vector<int32_t>& positions,
                      int depth = 0) {
  return {.slot = ints(ops, slots),
          .audio = on(ops, at::tensor(slots).clamp_min(0)),
          .position = ints(ops, positions),
          .count = ints(ops, {static_cast<int32_t>(slots.size())}),
          .depth = depth};
}

// An empty pool of kHeads heads for the page table `pages`, [audio slots, pages per slot].
inline CrossKv make_pool(const Ops& ops, const at::Tensor& pages, at::ScalarType dtype) {
  const auto zeros = [&](at::IntArrayRef shape, at::ScalarType type) { return on(ops, at::zeros(shape, type)); };
  const auto pool = [&] { return zeros({kHeads, pages.numel(), kPageFrames * kHeadSize}, dtype); };
  const auto scales = [&] {
    return dtype == at::kChar ? zeros({kHeads, pages.numel(), kPageFrames}, at::kFloat) : at::Tensor();
  };
  return {
      pool(),
      pool(),
      scales(),
      scales(),
      {on(ops, pages.to(at::kInt)), zeros({pages.size(0)}, at::kInt), zeros({pages.numel(), kPageFrames}, at::kFloat)}};
}

}  // namespace ws::check
