// Packing, products, norms and embeddings.
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/cpu/product_tasks.h"
#include "kernels/cpu/views.h"
#include "kernels/memory.h"

namespace ws {

using namespace cpu;

namespace {

constexpr int64_t kTasksPerThread = 8;
constexpr int64_t kThinRows = 8;
constexpr size_t kThinBytes = size_t{64} << 10;

// Part `index` of `count` items in blocks of `size`; empty past the end.
Range block(int64_t index, int64_t size, int64_t count) {
  return {std::min(index * size, count), std::min((index + 1) * size, count)};
}

int64_t live_count(const at::Tensor& live_rows, int64_t rows) {
  return live_rows.defined() ? std::min<int64_t>(*pointer<int32_t>(live_rows), rows) : rows;
}

// Sets memory going on the start of a strip.
void prefetch_weights(const ProductArgs& args, int64_t strip) {
  constexpr int64_t kLines = 64;
  for (int64_t line = 0; line < kLines; ++line)
    __builtin_prefetch(args.weights + strip * kStrip * args.words + line * 16, 0, 2);
}

}  // namespace

CpuOps::CpuOps(CpuStream& stream, const Isa& isa)
    : stream_(stream),
      isa_(isa),
      product_(product_kernels(isa)),
      encoder_(encoder_kernels(isa)),
      cross_(cross_kernels(isa)) {}

at::Tensor CpuOps::Scratch::take(at::IntArrayRef shape, at::ScalarType dtype) {
  const auto size = static_cast<int64_t>(c10::multiply_integers(shape) * c10::elementSize(dtype));
  if (!bytes_.defined() || bytes_.numel() < size) bytes_ = allocate({size}, at::kByte);
  return bytes_.narrow(0, 0, size).view(dtype).view(shape);
}

Weight CpuOps::pack_linear(const at::Tensor& matrix_in, const at::Tensor& bias, Precision precision) {
  TORCH_CHECK(precision != Precision::kFp16 && precision != Precision::kFp8, "the CPU kernels lack ",
              ws::name(precision));
  const at::Tensor source = matrix_in.contiguous();
  const int64_t outputs = source.size(0);
  const int64_t inputs = source.size(1);
  const int64_t step = is_quantized(precision) ? kRotation : kWidthStep;
  if (inputs % step != 0 || inputs > kMaxWidth) {
    throw std::runtime_error(c10::str("the fused ", ws::name(precision), " kernels need widths that are multiples of ",
                                      step, ", up to ", kMaxWidth, ", but a layer has ", inputs, " inputs"));
  }
  const at::ScalarType dtype = operand_dtype(precision);
  const auto words = static_cast<int64_t>(inputs * c10::elementSize(dtype) / sizeof(uint32_t));
  const int64_t padded = round_up(outputs, kStrip);
  const int64_t width = product_.panel;
  Weight weight{.inputs = inputs,
                .outputs = outputs,
                .precision = precision,
                .values = allocate({padded / width, words, width}, at::kInt),
                .bias = allocate({padded}, at::kFloat)};
  if (bias.defined()) weight.bias.narrow(0, 0, outputs).copy_(bias);
  if (is_quantized(precision)) {
    weight.scales = allocate({padded}, at::kFloat);
    weight.sums = allocate({padded}, at::kInt);
  }
  launch_rows(ceil_div(outputs, width), {}, [&](Range panels) {
    const at::Tensor rows = at::empty({width, inputs}, dtype);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      const int64_t first = panel * width;
      const int64_t count = std::min<int64_t>(width, outputs - first);
      float* scales = is_quantized(precision) ? pointer<float>(weight.scales) + first : nullptr;
      if (source.scalar_type() == at::kChar) {
        std::memcpy(rows.data_ptr(), address(source, first), count * inputs);
      } else {
        product_.prepare({.x = matrix(source, first), .out = matrix(rows), .width = inputs, .scales = scales},
                         {0, count});
      }
      auto* packed = static_cast<uint32_t*>(address(weight.values, panel));
      for (int64_t r = 0; r < count; ++r) {
        const auto* row = static_cast<const int8_t*>(address(rows, r));
        for (int64_t word = 0; word < words; ++word) std::memcpy(packed + word * width + r, row + word * 4, 4);
        if (scales != nullptr) pointer<int32_t>(weight.sums)[first + r] = std::accumulate(row, row + inputs, 0);
      }
    }
  });
  return weight;
}

void CpuOps::launch_rows(int64_t rows, const at::Tensor& live_rows, std::function<void(Range)> body) {
  constexpr int64_t kFewestRows = 4;  // less is not worth a hand-over
  const int64_t size = std::max(kFewestRows, ceil_div(rows, kTasksPerThread * stream_.threads()));
  stream_.launch(ceil_div(rows, size),
                 [=, body = std::move(body)](int64_t task) { body(block(task, size, live_count(live_rows, rows))); });
}

void CpuOps::launch_product(const at::Tensor& out, const at::Tensor& x, const at::Tensor& x_scales,
                            const Weight& weight, const Fusion& fusion) {
  ProductArgs args = product_args(matrix(out), matrix(x), weight, fusion);
  args.x_scales = pointer<float>(x_scales);
  const ProductTasks tasks(x.size(0), weight.values.size(1), weight.outputs, stream_.threads());
  stream_.launch(tasks.count(), [=, multiply = product_.multiply, live_rows = fusion.live_rows, rows = x.size(0),
                                 owned = std::tuple(out, x, x_scales, weight)](int64_t task) {
    tasks.visit(task, live_count(live_rows, rows), [&](Range part, Range strips) { multiply(args, part, strips); });
  });
}

// For a few rows a hand-over costs more than their preparation, so each task does that for itself.
void CpuOps::launch_thin_product(const at::Tensor& out, const at::Tensor& x, const PrepareArgs& preparation,
                                 const Weight& weight, const Fusion& fusion) {
  const ProductArgs product = product_args(matrix(out), preparation.out, weight, fusion);
  const ProductTasks tasks(x.size(0), product.words, weight.outputs, stream_.threads());
  stream_.launch(tasks.count(),
                 [=, kernels = product_, rows = x.size(0), owned = std::tuple(out, x, weight)](int64_t task) {
                   alignas(64) std::byte operands[kThinBytes];
                   float scales[kThinRows];
                   PrepareArgs prepare = preparation;
                   ProductArgs args = product;
                   prepare.out.data = args.x.data = operands;
                   args.x_scales = prepare.scales = scales;
                   tasks.visit(task, live_count(fusion.live_rows, rows), [&](Range part, Range strips) {
                     prefetch_weights(args, strips.begin);
                     kernels.prepare(prepare, part);
                     kernels.multiply(args, part, strips);
                   });
                 });
}

void CpuOps::linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) {
  const at::ScalarType dtype = operand_dtype(weight.precision);
  if (x.scalar_type() == dtype && !fusion.norm.gain.defined()) return launch_product(out, x, {}, weight, fusion);

  const at::Tensor operands = operands_.take(x.sizes(), dtype);
  const at::Tensor scales = scales_.take({x.size(0)}, at::kFloat);
  const PrepareArgs args{.x = matrix(x),
                         .out = matrix(operands),
                         .width = weight.inputs,
                         .gain = pointer<float>(fusion.norm.gain),
                         .bias = pointer<float>(fusion.norm.bias),
                         .scales = pointer<float>(scales),
                         .offset_to_unsigned = product_.unsigned_activations};
  if (x.size(0) <= kThinRows && operands.nbytes() <= kThinBytes && out.data_ptr() != x.data_ptr()) {
    return launch_thin_product(out, x, args, weight, fusion);
  }
  launch_rows(
      x.size(0), fusion.live_rows,
      [args, prepare = product_.prepare, owned = std::tuple(x, fusion.norm)](Range rows) { prepare(args, rows); });
  launch_product(out, operands, scales, weight, fusion);
}

void CpuOps::layer_norm(const at::Tensor& x, const Fusion& fusion) {
  const PrepareArgs args{.x = matrix(x),
                         .out = matrix(x),
                         .width = x.size(1),
                         .gain = pointer<float>(fusion.norm.gain),
                         .bias = pointer<float>(fusion.norm.bias),
                         .gelu = fusion.gelu};
  launch_rows(
      x.size(0), fusion.live_rows,
      [args, prepare = product_.prepare, owned = std::tuple(x, fusion.norm)](Range rows) { prepare(args, rows); });
}

void CpuOps::embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index, const at::Tensor& positions,
                   const at::Tensor& position) {
  launch_rows(out.size(0), {}, [=, prepare = product_.prepare](Range rows) {
    const int64_t width = out.size(1);
    for (int64_t r = rows.begin; r < rows.end; ++r) {
      prepare({.x = matrix(table, pointer<int32_t>(index)[r]), .out = matrix(out, r), .width = width}, {0, 1});
      if (!positions.defined()) continue;
      float* row = pointer<float>(out) + r * out.stride(0);
      std::transform(row, row + width, pointer<float>(positions) + pointer<int32_t>(position)[r] * width, row,
                     std::plus());
    }
  });
}

}  // namespace ws
