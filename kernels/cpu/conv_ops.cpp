// Convolutions. With frames as rows, the frames under a filter are adjacent: each is a product over rows that overlap.
#include <algorithm>
#include <cstring>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/cpu/views.h"
#include "kernels/memory.h"

namespace ws {

using namespace cpu;

Weight CpuOps::pack_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) {
  return pack_linear(filters.transpose(1, 2).flatten(1), bias, precision);
}

// Each group's outputs start a strip of their own.
Weight CpuOps::pack_position_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) {
  const int64_t channels = filters.size(1);
  const auto spread = [&](const at::Tensor& x) {
    const at::Tensor groups = x.unflatten(0, {-1, channels});
    std::vector<int64_t> shape = groups.sizes().vec();
    shape[1] = round_up(channels, kStrip);
    const at::Tensor padded = allocate(shape, x.scalar_type());
    padded.narrow(1, 0, channels).copy_(groups);
    return padded.flatten(0, 1);
  };
  Weight weight = pack_conv(spread(filters), spread(bias), precision);
  weight.outputs = filters.size(0);
  weight.groups = weight.outputs / channels;
  return weight;
}

void CpuOps::conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) {
  const int64_t frames = x.size(1);
  const int64_t channels = x.size(2);
  const at::Tensor padded = operands_.take({frames + 2, channels}, operand_dtype(filters.precision));
  for (int64_t clip = 0; clip < x.size(0); ++clip) {
    const PrepareArgs args{.x = matrix(x[clip]), .out = matrix(padded, 1), .width = channels};
    launch_rows(frames, {}, [=, prepare = product_.prepare, owned = x](Range rows) {
      if (rows.begin == 0) {
        for (int64_t edge : {int64_t{0}, frames + 1})
          std::memset(address(padded, edge), 0, channels * padded.element_size());
      }
      prepare(args, rows);
    });
    launch_product(out[clip], padded.as_strided({out.size(1), 3 * channels}, {stride * channels, 1}), {}, filters,
                   {.gelu = true});
  }
}

void CpuOps::waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters, int64_t stride,
                           bool gelu) {
  constexpr int64_t kBlock = 12;  // rows that are finished together, so that the output is written nearly in order
  const int64_t taps = filters.size(0) - 1;
  const int64_t outputs = filters.size(1);
  const int64_t panel = product_.panel;
  const int64_t padded = round_up(outputs, kStrip);
  const Weight weight{.outputs = outputs,
                      .values = operands_.take({padded / panel, taps, panel}, at::kFloat),
                      .bias = scales_.take({padded}, at::kFloat)};
  stream_.launch(1, [=](int64_t) {
    for (int64_t tap = 0; tap <= taps; ++tap) {
      for (int64_t first = 0; first < outputs; first += panel) {
        float* to = tap < taps ? static_cast<float*>(address(weight.values, first / panel, tap))
                               : pointer<float>(weight.bias) + first;
        const int64_t count = std::min(panel, outputs - first);
        std::fill(std::copy_n(static_cast<const float*>(address(filters, tap, first)), count, to), to + panel, 0.0F);
      }
    }
  });
  const ProductArgs args = product_args(matrix(out), {samples.data_ptr(), stride}, weight, {.gelu = gelu});
  launch_rows(out.size(0), {}, [=, multiply = product_.multiply, owned = std::tuple(out, samples, weight)](Range rows) {
    for (int64_t r = rows.begin; r < rows.end; r += kBlock) {
      multiply(args, {r, std::min(r + kBlock, rows.end)}, {0, padded / kStrip});
    }
  });
}

// A task copies one group of one clip between zeros, and then adds to the columns that it copied, which no other reads.
void CpuOps::position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) {
  const int64_t count = clips.start.size(0);
  const int64_t channels = filters.outputs / filters.groups;
  const int64_t taps = filters.inputs / channels;
  const at::Tensor padded =
      operands_.take({filters.groups, x.size(0) + count * taps, channels}, operand_dtype(filters.precision));
  stream_.launch(filters.groups * count, [=, kernels = product_](int64_t task) {
    const int64_t group = task / count;
    const int64_t clip = task % count;
    const int64_t frames = pointer<int32_t>(clips.frames)[clip];
    if (frames == 0) return;
    const int64_t start = pointer<int32_t>(clips.start)[clip];
    const auto copy = [&](int64_t row) {
      return Matrix{address(padded, group, start + clip * taps + row), channels, type_of(padded)};
    };
    const Matrix columns = matrix(x, start, group * channels);
    std::memset(copy(0).data, 0, (frames + taps) * channels * padded.element_size());
    kernels.prepare({.x = columns, .out = copy(taps / 2), .width = channels}, {0, frames});

    const int64_t strips = ceil_div(channels, kStrip);
    ProductArgs args = product_args(columns, copy(0), filters, {.gelu = true, .residual = true});
    args.weights += group * strips * kStrip * args.words;
    args.bias += group * strips * kStrip;
    args.outputs = channels;
    kernels.multiply(args, {0, frames}, {0, strips});
  });
}

}  // namespace ws
