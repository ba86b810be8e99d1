// A whole linear layer for up to four rows, where launches and the reading of weights are all the cost. Every block
// prepares the rows for itself, and each warp then takes one output after another.
#include <algorithm>

#include "kernels/cuda/product_steps.cuh"

namespace ws::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;
constexpr int kChunks = 5;
constexpr int kWidest = 4 * kThreads * kChunks;
constexpr int kMostRows = 4;
constexpr int kResidentBlocks = 3;  // on each multiprocessor
constexpr int kLoads = 4;           // of weights, in flight for each lane

// Within the 48 KB of shared memory that a block has without asking.
template <class T, int kRows>
struct Operands {
  static constexpr int kCapacity = (kRows * sizeof(T) > 8 ? 2 : kRows) * kWidest;
  alignas(16) T values[kCapacity];  // [rows, width]
  float scales[kRows];
};

template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, int8_t>, int32_t, float>;

template <class T, int N>
WS_DEVICE void accumulate(Accumulator<T>& sum, const Run<T, N>& x, const Run<T, N>& w) {
  if constexpr (std::is_same_v<T, int8_t>) {
#pragma unroll
    for (int i = 0; i < N / 4; ++i) sum = __dp4a(static_cast<int>(x.words[i]), static_cast<int>(w.words[i]), sum);
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) sum = fmaf(x[i], w[i], sum);
  }
}

// Thread `index` of `threads` asks for its share of an array's cache lines.
template <class T>
WS_DEVICE void prefetch(const T* array, int count, int index, int threads) {
  constexpr int kLine = 128 / sizeof(T);
  if (array == nullptr) return;
#pragma unroll 1
  for (int i = index * kLine; i < count; i += threads * kLine) prefetch_to_l2(array + i);
}

// Before sm_89, fp8 is converted in software, which takes more registers.
template <class T, int kRows>
__global__ void __launch_bounds__(kThreads, std::is_same_v<T, F8>&& WS_ARCH < 890 ? 1 : kResidentBlocks)
    thin_product_kernel(Input input, Matrix weights, Output output) {
  constexpr int kRun = kPer16Bytes<T>;
  const int first_column = blockIdx.x * kWarps + warp_index();
  const int all_warps = gridDim.x * kWarps;
  const auto prefetch_column = [&](int column) {
    if (column >= output.columns) return;
    prefetch(row_of<T>(weights, column), input.width, lane_index(), kWarp);
    if (output.bias != nullptr) prefetch_to_l2(output.bias + column);
    if (output.column_scales != nullptr) prefetch_to_l2(output.column_scales + column);
  };
  // The layer's constants travel while the previous kernel ends.
  prefetch_column(first_column);
  if (blockIdx.x == 0) {
    prefetch(input.gain, input.width, thread_index(), kThreads);
    if (input.shift != nullptr) prefetch(input.shift, input.width, thread_index(), kThreads);
  }
  await_previous_kernel();

  auto& x = shared<Operands<T, kRows>>();
  const int rows = live_count(input.live_rows, input.rows);
  if (rows == 0) return;
  for (int row = 0; row < rows; ++row) {
    const float scale = prepare_row<kChunks>(input, row, x.values + row * input.width);
    if (thread_index() == 0) x.scales[row] = scale;
  }
  __syncthreads();

  for (int column = first_column; column < output.columns; column += all_warps) {
    prefetch_column(column + all_warps);
    const T* weight_row = row_of<T>(weights, column);
    Accumulator<T> sums[kRows] = {};
#pragma unroll 1
    for (int first = lane_index() * kRun; first < input.width; first += kLoads * kWarp * kRun) {
      const auto place = [&](int n) { return first + n * kWarp * kRun; };
      Run<T, kRun> w[kLoads] = {};
#pragma unroll
      for (int n = 0; n < kLoads; ++n) {
        if (place(n) < input.width) w[n] = load<kRun>(weight_row + place(n));
      }
#pragma unroll
      for (int n = 0; n < kLoads; ++n) {
        if (place(n) >= input.width) break;
#pragma unroll
        for (int row = 0; row < kRows; ++row) {
          if (row == 0 || row < rows) accumulate(sums[row], load<kRun>(x.values + row * input.width + place(n)), w[n]);
        }
      }
    }
    float y[1] = {};  // lane r finishes row r
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const auto sum = warp_reduce(sums[row], Sum());
      if (lane_index() == row) y[0] = static_cast<float>(sum);
    }
    if (lane_index() < rows) finish_sums(output, lane_index(), column, x.scales[lane_index()], y);
  }
}

}  // namespace

bool fits_thin_product(const Input& input, Type operands) {
  int capacity = 0;
  with_operand_type(operands, [&](auto element) { capacity = Operands<decltype(element), kMostRows>::kCapacity; });
  return input.rows <= kMostRows && input.width <= kWidest && input.rows * input.width <= capacity;
}

void thin_product(const Queue& queue, const Input& input, const Matrix& weights, const Output& output) {
  const int blocks = std::min(ceil_div(output.columns, kWarps), kResidentBlocks * queue.multiprocessors);
  with_operand_type(weights.type, [&](auto element) {
    using T = decltype(element);
    launch(queue, "thin_product", input.rows == 1 ? thin_product_kernel<T, 1> : thin_product_kernel<T, kMostRows>,
           dim3(blocks), kThreads, input, weights, output);
  });
}

}  // namespace ws::cuda
