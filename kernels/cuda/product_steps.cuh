// What happens to a row before a product and to a sum after it, whether the product is ours or cuBLASLt's.
#pragma once

#include "kernels/cuda/quantize.cuh"

namespace ws::cuda {

WS_DEVICE int live_count(const int32_t* live_rows, int rows) {
  return live_rows != nullptr ? min(*live_rows, rows) : rows;
}

// A row in the registers of a block: thread t holds four columns from 4t of each of kChunks chunks, or zeros.
template <int kChunks>
class BlockRow {
 public:
  WS_DEVICE BlockRow(const Matrix& x, int row, int width) : width_(width) {
    with_float_row(x, row, [&](const auto* from) {
      decltype(load<4>(from)) runs[kChunks] = {};  // all in flight before the first is converted
#pragma unroll
      for (int c = 0; c < kChunks; ++c) {
        if (column_of(c) < width) runs[c] = load<4>(from + column_of(c));
      }
#pragma unroll
      for (int i = 0; i < 4 * kChunks; ++i) chunks_[i / 4][i % 4] = runs[i / 4][i % 4];
    });
  }

  WS_DEVICE void normalize(const float* gain, const float* shift) {
    const float mean = reduce(Sum(), [](float x) { return x; }) / width_;
    const float variance = reduce(Sum(), [&](float x) { return (x - mean) * (x - mean); }) / width_;
    const float factor = 1 / sqrtf(variance + kNormEpsilon);
    for_each_chunk([&](float (&chunk)[4], int column) {
      const auto gains = load<4>(gain + column);
      const auto shifts = load<4>(shift + column);
#pragma unroll
      for (int i = 0; i < 4; ++i) chunk[i] = (chunk[i] - mean) * factor * gains[i] + shifts[i];
    });
  }

  WS_DEVICE void scale(const float* gain) {
    for_each_chunk([&](float (&chunk)[4], int column) {
      const auto gains = load<4>(gain + column);
#pragma unroll
      for (int i = 0; i < 4; ++i) chunk[i] *= gains[i];
    });
  }

  // Writes the row as operands, and returns their scale.
  template <class T>
  WS_DEVICE float write_operands(T* to) {
    if constexpr (sizeof(T) == 1) {
      rotate();
      const Quantizer<T> quantizer(reduce(Magnitude(), [](float x) { return x; }));
      for_each_chunk([&](float (&chunk)[4], int column) { quantizer.write_scaled(to + column, chunk); });
      return quantizer.scale;
    } else {
      for_each_chunk([&](float (&chunk)[4], int column) { write(to + column, chunk); });
      return 1;
    }
  }

 private:
  static WS_DEVICE int column_of(int chunk) { return 4 * (chunk * block_threads() + thread_index()); }

  template <class Use>
  WS_DEVICE void for_each_chunk(const Use& use) {
#pragma unroll
    for (int c = 0; c < kChunks; ++c) {
      if (column_of(c) < width_) use(chunks_[c], column_of(c));
    }
  }

  template <class Op, class Term>
  WS_DEVICE float reduce(Op op, const Term& term) {
    float result = 0;
    for_each_chunk([&](float (&chunk)[4], int) {
      result = op(result, op(op(term(chunk[0]), term(chunk[1])), op(term(chunk[2]), term(chunk[3]))));
    });
    return block_reduce(result, op);
  }

  // A warp's part of a chunk is one Hadamard block: two butterfly stages within each lane, and five between lanes.
  WS_DEVICE void rotate() {
    static_assert(kRotation == 4 * kWarp);
    constexpr float kUnit = 0.08838834764831845F;  // 1 / sqrt(kRotation)
    for_each_chunk([](float (&x)[4], int) {
      const float pairs[4] = {x[0] + x[1], x[0] - x[1], x[2] + x[3], x[2] - x[3]};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        float value = i < 2 ? pairs[i] + pairs[i + 2] : pairs[i - 2] - pairs[i];
#pragma unroll
        for (int bit = 1; bit < kWarp; bit *= 2) {
          value = __shfl_xor_sync(kAllLanes, value, bit) + ((lane_index() & bit) != 0 ? -value : value);
        }
        x[i] = value * kUnit;
      }
    });
  }

  float chunks_[kChunks][4];
  int width_;
};

template <int kChunks, class T>
WS_DEVICE float prepare_row(const Input& input, int row, T* operands) {
  BlockRow<kChunks> values(input.x, row, input.width);
  if (input.shift != nullptr) {
    values.normalize(input.gain, input.shift);
  } else if (input.gain != nullptr) {
    values.scale(input.gain);
  }
  return values.write_operands(operands);
}

// Takes N adjacent sums to their place in the output.
template <int N>
WS_DEVICE void finish_sums(const Output& output, int row, int column, float row_scale, float (&y)[N]) {
  const auto combine = [&](const float* terms, auto op) {
    const auto run = load<N>(terms + column);
#pragma unroll
    for (int i = 0; i < N; ++i) y[i] = op(y[i], run[i]);
  };
  if (output.column_scales != nullptr) {
    combine(output.column_scales, [&](float sum, float scale) { return sum * row_scale * scale; });
  }
  if (output.bias != nullptr) combine(output.bias, Sum());
  if (output.gelu) {
    constexpr float kRootHalf = 0.7071067811865476F;
#pragma unroll
    for (int i = 0; i < N; ++i) y[i] = 0.5F * y[i] * (1 + erff(y[i] * kRootHalf));
  }
  if (output.residual) combine(row_of<float>(output.out, row), Sum());
  with_float_row(output.out, row, [&](auto* to) { write(to + column, y); });
}

}  // namespace ws::cuda
