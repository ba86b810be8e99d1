// Matrix products, with LayerNorm and quantisation before them and bias, GELU and residual after.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {
namespace {

// The sum of term(vector) over a row, in several chains so that no addition waits for the last.
template <class Term>
HWY_INLINE float sum_over(const float* row, int64_t width, const Term& term) {
  Floats sums[4] = {hn::Zero(kF), hn::Zero(kF), hn::Zero(kF), hn::Zero(kF)};
  int64_t i = 0;
  for (; i + 4 * kLanes <= width; i += 4 * kLanes) {
#pragma GCC unroll 4
    for (int v = 0; v < 4; ++v) sums[v] += term(load(row + i + v * kLanes));
  }
  for (; i < width; i += kLanes) sums[0] += term(load(row + i));
  return hn::ReduceSum(kF, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

// The butterflies of a Walsh-Hadamard transform between lanes that are kSpan or more apart.
template <int kSpan = 1>
HWY_INLINE Floats butterflies(Floats v) {
  if constexpr (kSpan == kLanes) {
    return v;
  } else {
    const Ints lane = hn::Iota(kI, 0);
    const Ints span = hn::Set(kI, kSpan);
    const Floats sign = hn::IfThenElse(hn::RebindMask(kF, hn::TestBit(lane, span)), splat(-1), splat(1));
    const Floats partner = kSpan == 1   ? hn::Reverse2(kF, v)
                           : kSpan == 2 ? hn::Shuffle1032(v)
                                        : hn::TableLookupLanes(v, hn::IndicesFromVec(kF, lane ^ span));
    return butterflies<kSpan * 2>(hn::MulAdd(v, sign, partner));
  }
}

// Multiplies by the Hadamard matrix of side kRotation. Its factor 1 / sqrt(kRotation) is left to the scale.
// Returns the largest magnitudes.
template <class Read>
HWY_INLINE Floats rotate(const Read& read, int64_t first, float* to) {
  constexpr int kVectors = kRotation / kLanes;
  Floats v[kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kVectors; ++i) v[i] = butterflies(read(first + i * kLanes));
#pragma GCC unroll 5
  for (int span = 1; span < kVectors; span *= 2) {
#pragma GCC unroll 32
    for (int i = 0; i < kVectors; ++i) {
      if ((i & span) != 0) continue;
      const Floats difference = v[i] - v[i | span];
      v[i] += v[i | span];
      v[i | span] = difference;
    }
  }
  Floats largest = hn::Zero(kF);
#pragma GCC unroll 32
  for (int i = 0; i < kVectors; ++i) {
    store(v[i], to + first + i * kLanes);
    largest = hn::Max(largest, hn::Abs(v[i]));
  }
  return largest;
}

// Writes row `r` of the operands, from the vectors that read(first column) gives.
template <class Read>
HWY_INLINE void write_operands(const PrepareArgs& args, int64_t r, const Read& read, float* scratch) {
  if (args.out.type != Type::kI8) {
    return with_float_type(args.out.type, [&]<class T>(T) HWY_ATTR {
      for (int64_t i = 0; i < args.width; i += kLanes) store(read(i), args.out.row<T>(r) + i);
    });
  }
  Floats largest = hn::Zero(kF);
  float poison = 0;  // the rotation spreads a value that is not finite over its whole block
  for (int64_t i = 0; i < args.width; i += kRotation) {
    largest = hn::Max(largest, rotate(read, i, scratch));
    poison += scratch[i] * 0;
  }
  const float scale = hn::ReduceMax(kF, largest) / kInt8Limit + poison;
  round_to_int8(scratch, scale, args.out.row<int8_t>(r), args.width, args.offset_to_unsigned);
  args.scales[r] = scale / std::sqrt(float{kRotation});
}

template <class T>
HWY_NOINLINE void prepare_rows(const PrepareArgs args, Range rows) {
  HWY_ALIGN float scratch[kMaxWidth];
  for (int64_t r = rows.begin; r < rows.end; ++r) {
    const T* row = args.x.row<T>(r);
    const T* ahead = args.x.row<T>(std::min(r + 1, rows.end - 1));  // another core may have written it
    const auto plain = [&](int64_t i) HWY_ATTR {
      __builtin_prefetch(ahead + i);
      return load(row + i);
    };
    if (args.gain == nullptr) {
      write_operands(args, r, plain, scratch);
      continue;
    }
    if (args.bias == nullptr) {
      write_operands(args, r, [&](int64_t i) HWY_ATTR { return plain(i) * load(args.gain + i); }, scratch);
      continue;
    }
    const float* wide = scratch;
    if constexpr (std::is_same_v<T, float>) {
      wide = row;
    } else {
      convert(row, scratch, args.width);
    }
    const auto width = static_cast<float>(args.width);
    const Floats mean = splat(sum_over(wide, args.width, [](Floats x) HWY_ATTR { return x; }) / width);
    const float squares = sum_over(wide, args.width, [&](Floats x) HWY_ATTR { return (x - mean) * (x - mean); });
    const Floats scale = splat(1 / std::sqrt(squares / width + kNormEpsilon));
    const auto normalized = [&](int64_t i) HWY_ATTR {
      return hn::MulAdd((plain(i) - mean) * scale, load(args.gain + i), load(args.bias + i));
    };
    if (!args.gelu) {
      write_operands(args, r, normalized, scratch);
      continue;
    }
    for (int64_t i = 0; i < args.width; i += kLanes) {
      Floats y[] = {normalized(i)};
      gelu<T>(y);
      store(y[0], args.out.row<T>(r) + i);
    }
  }
}

void prepare(const PrepareArgs& args, Range rows) {
  const auto run = [&]<class T>(T) HWY_ATTR { prepare_rows<T>(args, rows); };
  args.x.type == Type::kF16 ? run(hwy::float16_t{}) : with_float_type(args.x.type, run);
}

// Takes a tile's sums to the output.
template <class T, class Out, bool kGelu>
HWY_INLINE void finish_tile(const ProductArgs args, const Sum<T>* sums, Range rows, int64_t column) {
  const int64_t columns = std::min<int64_t>(kTileColumns, args.outputs - column);
  for (int64_t r = rows.begin; r < rows.end; ++r, sums += kTileColumns) {
    Out* const row = args.out.row<Out>(r) + column;
    HWY_ALIGN Out edge[kTileColumns];
    Out* out = row;
    if (HWY_UNLIKELY(columns < kTileColumns)) {
      std::fill(std::copy_n(row, columns, edge), edge + kTileColumns, Out{});
      out = edge;
    }
    // No branch or store comes between the vectors, so that their long chains overlap.
    Floats y[kTileVectors];
#pragma GCC unroll 4
    for (int v = 0, i = 0; v < kTileVectors; ++v, i += kLanes) {
      y[v] = load(args.bias + column + i);
      if constexpr (sizeof(T) == 1) {
        Ints sum = hn::Load(kI, sums + i);
        if constexpr (std::is_unsigned_v<T>) sum -= hn::ShiftLeft<7>(hn::LoadU(kI, args.sums + column + i));
        y[v] = hn::MulAdd(hn::ConvertTo(kF, sum), splat(args.x_scales[r]) * load(args.scales + column + i), y[v]);
      } else {
        y[v] += load(sums + i);
      }
    }
    if constexpr (kGelu) gelu<Out>(y);
    if (args.residual) {
#pragma GCC unroll 4
      for (int v = 0; v < kTileVectors; ++v) y[v] += load(out + v * kLanes);
    }
#pragma GCC unroll 4
    for (int v = 0; v < kTileVectors; ++v) store(y[v], out + v * kLanes);
    if (HWY_UNLIKELY(columns < kTileColumns)) std::copy_n(edge, columns, row);
  }
}

// For a last panel that is a quarter empty, as each group of wav2vec2's positional convolution is.
constexpr int kNarrowVectors = kTileVectors * 3 / 4;

// A column of tiles keeps its panel in the second-level cache. If it has enough tiles, some of them prefetch the next
// panel, a line a word. Otherwise the first one streams, prefetching a little ahead of itself.
template <class T, class Out, bool kGelu>
HWY_NOINLINE void multiply_block(const ProductArgs& args, Range rows, Range strips) {
  constexpr int64_t kStreamAhead = 2048;  // words
  constexpr int64_t kFewestToShare = 4;
  const int64_t panel_words = args.words * kTileColumns;
  const int64_t end = std::min(strips.end * kStrip, args.outputs);
  const int64_t tiles = ceil_div(rows.end - rows.begin, kTileRows<T>);
  const int64_t spacing = tiles / kPanelLines;
  HWY_ALIGN Sum<T> sums[kTileRows<T> * kTileColumns];
  for (int64_t column = strips.begin * kStrip; column < end; column += kTileColumns) {
    const uint32_t* w = args.weights + column * args.words;
    int shares = tiles >= kFewestToShare && column + kTileColumns < end ? 0 : kPanelLines;
    for (int64_t tile = 0; tile < tiles; ++tile) {
      const int64_t r = rows.begin + tile * kTileRows<T>;
      const int64_t count = std::min<int64_t>(kTileRows<T>, rows.end - r);
      for (int64_t i = r; i < r + count; ++i) {
        for (size_t j = 0; j < kTileColumns; j += kCacheLine / sizeof(Out)) {
          __builtin_prefetch(args.out.row<Out>(i) + column + j, 1);
        }
      }
      const T* x = args.x.row<T>(r);
      if (end - column <= kNarrowVectors * kLanes && tile > 0 && count == kTileRows<T>) {
        // The first tile has filled the sums that this one leaves out.
        multiply_rows<kTileRows<T>, 0, T, kNarrowVectors>(x, args.x.stride, w, args.words, sums, kTileColumns, nullptr);
      } else if (tile == 0 && (tiles < kFewestToShare || column == strips.begin * kStrip)) {
        multiply_tile<kPanelLines>(count, x, args.x.stride, w, args.words, sums, w + kStreamAhead);
      } else {
        const bool prefetches = shares < kPanelLines && tile >= shares * spacing;
        multiply_tile<1>(count, x, args.x.stride, w, args.words, sums,
                         prefetches ? w + panel_words + shares++ * args.words * kLineWords : w);
      }
      finish_tile<T, Out, kGelu>(args, sums, {r, r + count}, column);
    }
  }
}

template <class B>
void multiply(const ProductArgs& args, Range rows, Range strips) {
  with_operand_type<B>(args.x.type, [&]<class T>(T) HWY_ATTR {
    with_float_type(args.out.type, [&]<class Out>(Out) HWY_ATTR {
      (args.gelu ? multiply_block<T, Out, true> : multiply_block<T, Out, false>)(args, rows, strips);
    });
  });
}

}  // namespace

ProductKernels product_table(const Isa& isa) {
  return with_byte_type(isa, []<class B>(B) HWY_ATTR {
    return ProductKernels{kTileColumns, std::is_unsigned_v<B>, prepare, multiply<B>};
  });
}

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
ProductKernels product_kernels(const Isa& isa) { WS_CALL_FOR_ISA(isa, product_table); }
}  // namespace ws::cpu
#endif
