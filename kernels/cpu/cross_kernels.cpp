// Cross-attention for a few queries. It waits for memory, so it widens what it reads to fp32, once for all of them.
#include <algorithm>
#include <bit>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cross_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {
namespace {

static_assert(kPageFrames == kHeadSize, "one routine serves a transposed page of keys and a page of values");
constexpr int kPageSize = kPageFrames * kHeadSize;
constexpr int kBlocksAhead = 2;
constexpr int kSumRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 12 : 24;

using Line = float[kHeadSize];

// out[r] = the sum of weights[r][i] * matrix[i][kHeadSize] over i < count, prefetching as much of `ahead`.
template <int kRows, class T>
HWY_INLINE void weighted_sums(const Line* weights, const T* matrix, int64_t count, Line* out, const T* ahead) {
  constexpr int kVectors = std::min<int>(kHeadVectors, std::bit_floor<unsigned>(kSumRegisters / kRows));
  for (int column = 0; column < kHeadSize; column += kVectors * kLanes) {
    Floats sums[kRows * kVectors];
#pragma GCC unroll 24
    for (Floats& sum : sums) sum = hn::Zero(kF);
    for (int64_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < kVectors * kLanes; j += kCacheLine / sizeof(T)) {
        __builtin_prefetch(ahead + i * kHeadSize + column + j, 0, 2);
      }
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) {
        const Floats entries = load(matrix + i * kHeadSize + column + v * kLanes);
#pragma GCC unroll 6
        for (int r = 0; r < kRows; ++r) {
          sums[r * kVectors + v] = hn::MulAdd(splat(weights[r][i]), entries, sums[r * kVectors + v]);
        }
      }
    }
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) store(sums[i], &out[i / kVectors][column + i % kVectors * kLanes]);
  }
}

// Turns a page's products of query and keys into weights for its values. `unit` is the page of one head.
template <class T>
HWY_INLINE void weigh_page(OnlineSoftmax& softmax, float* scores, const Pages& pool, int64_t unit, const float* bias,
                           int64_t frames) {
  Floats peaks = splat(kMinusInfinity);
  for (int i = 0; i < kPageFrames; i += kLanes) {
    Floats score = load(scores + i);
    if constexpr (std::is_same_v<T, int8_t>) score *= load(pool.key_scales + unit * kPageFrames + i);
    score = hn::IfThenElse(hn::FirstN(kF, std::max<int64_t>(frames - i, 0)),
                           hn::MulAdd(load(bias + i), splat(kLog2E), score), splat(kMinusInfinity));
    store(score, scores + i);
    peaks = hn::Max(peaks, score);
  }
  softmax.weigh(scores, peaks, scores, kPageFrames);
  if constexpr (std::is_same_v<T, int8_t>) {
    for (int i = 0; i < kPageFrames; i += kLanes) {
      store(load(scores + i) * load(pool.value_scales + unit * kPageFrames + i), scores + i);
    }
  }
}

// The heads of a page are adjacent, so a task reads their keys and then their values as one stream, which is faster
// than several.
template <int kRows, class T>
HWY_NOINLINE void attend(const CrossArgs& args) {
  const Pages& pool = args.pool;
  const auto* keys = static_cast<const T*>(pool.keys);
  const auto* values = static_cast<const T*>(pool.values);
  const int64_t heads = args.heads.end - args.heads.begin;
  const int64_t pages = ceil_div(args.frames, kPageFrames);
  const auto unit_of = [&](int64_t page) {
    return args.pages[std::min(page, pages - 1)] * pool.heads + args.heads.begin;
  };
  HWY_ALIGN Line queries[kSharedHeads][kRows];
  HWY_ALIGN Line scores[kSharedHeads][kRows];
  HWY_ALIGN Line sums[kRows];
  OnlineSoftmax softmax[kSharedHeads][kRows];
  for (int i = 0; i < kPageSize; i += kCacheLine / sizeof(T))
    __builtin_prefetch(keys + unit_of(0) * kPageSize + i, 0, 2);
  with_float_type(args.q.type, [&]<class S>(S) HWY_ATTR {
    for (int64_t i = 0; i < heads * kRows; ++i) {
      const S* query = args.q.row<S>(i % kRows) + (args.heads.begin + i / kRows) * kHeadSize;
      for (int j = 0; j < kHeadSize; j += kLanes) {
        store(load(query + j) * splat(kScoreScale), &queries[i / kRows][i % kRows][j]);
      }
    }
  });

  for (int64_t page = 0; page < pages; ++page) {
    const int64_t frames = std::min<int64_t>(kPageFrames, args.frames - page * kPageFrames);
    const int64_t first = unit_of(page);
    const int64_t next = unit_of(page + 1);
    // The block of keys or values that is read `index` blocks from the start of this page.
    const auto block = [&](int64_t index) {
      if (index < heads) return keys + (first + index) * kPageSize;
      return index < 2 * heads ? values + (first + index - heads) * kPageSize
                               : keys + (next + index - 2 * heads) * kPageSize;
    };
    for (int64_t head = 0; head < heads; ++head) {
      if constexpr (std::is_same_v<T, int8_t>) {
        for (size_t i = 0; i < kPageFrames; i += kCacheLine / sizeof(float)) {
          __builtin_prefetch(pool.key_scales + (first + head) * kPageFrames + i);
          __builtin_prefetch(pool.value_scales + (first + head) * kPageFrames + i);
        }
      }
      weighted_sums<kRows>(queries[head], block(head), kHeadSize, scores[head], block(head + kBlocksAhead));
    }
    for (int64_t head = 0; head < heads; ++head) {
      for (int r = 0; r < kRows; ++r) {
        weigh_page<T>(softmax[head][r], scores[head][r], pool, first + head, args.bias + args.pages[page] * kPageFrames,
                      frames);
      }
      weighted_sums<kRows>(scores[head], block(heads + head), frames, sums, block(heads + head + kBlocksAhead));
      for (int r = 0; r < kRows; ++r) softmax[head][r].add(sums[r]);
    }
  }
  with_float_type(args.out.type, [&]<class S>(S) HWY_ATTR {
    for (int64_t i = 0; i < heads * kRows; ++i) {
      softmax[i / kRows][i % kRows].finish(args.out.row<S>(i % kRows) + (args.heads.begin + i / kRows) * kHeadSize);
    }
  });
}

template <int kRows = kSharedRows>
void attend_cross(const CrossArgs& args) {
  if (args.rows == kRows) {
    with_operand_type(args.pool.type, [&]<class T>(T) HWY_ATTR { attend<kRows, T>(args); });
  } else if constexpr (kRows > 1) {
    attend_cross<kRows - 1>(args);
  }
}

// Fills the whole page, with zeros after `frames`.
void store_page(const Pages& pool, int64_t page, int64_t head, const Matrix& k, const Matrix& v, int64_t frames) {
  page = page * pool.heads + head;
  with_operand_type(pool.type, [&]<class T>(T) HWY_ATTR {
    const auto store_frames = [&](const Matrix& from, T* to, [[maybe_unused]] float* scales) HWY_ATTR {
      for (int64_t frame = 0; frame < kPageFrames; ++frame, to += kHeadSize) {
        HWY_ALIGN float wide[kHeadSize] = {};
        if (frame < frames) {
          with_float_type(from.type, [&]<class S>(S) HWY_ATTR { convert(from.row<S>(frame), wide, kHeadSize); });
        }
        if constexpr (std::is_same_v<T, int8_t>) {
          scales[page * kPageFrames + frame] = quantize(wide, to, kHeadSize);
        } else {
          convert(wide, to, kHeadSize);
        }
      }
    };
    store_frames(v, static_cast<T*>(pool.values) + page * kPageSize, pool.value_scales);
    HWY_ALIGN T by_frame[kPageSize];
    store_frames(k, by_frame, pool.key_scales);
    T* keys = static_cast<T*>(pool.keys) + page * kPageSize;
    for (int i = 0; i < kHeadSize; ++i) {
      for (int frame = 0; frame < kPageFrames; ++frame) *keys++ = by_frame[frame * kHeadSize + i];
    }
  });
}

}  // namespace

CrossKernels cross_table(const Isa& /*isa*/) { return {store_page, attend_cross}; }

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
CrossKernels cross_kernels(const Isa& isa) { WS_CALL_FOR_ISA(isa, cross_table); }
}  // namespace ws::cpu
#endif
