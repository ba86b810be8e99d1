// Cross-attention for single queries. It waits for memory, so it widens what it reads to fp32.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/decoder_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {
namespace {

static_assert(kPageFrames == kHeadSize, "one routine serves a transposed page of keys and a page of values");
constexpr int kPageSize = kPageFrames * kHeadSize;

// out[kHeadSize] = the sum of weights[r] * matrix[r][kHeadSize] over `rows`, prefetching as much of `ahead`.
template <class T>
HWY_INLINE void weighted_sum(const float* weights, const T* matrix, int64_t rows, float* out, const T* ahead) {
  Floats sums[kHeadVectors];
#pragma GCC unroll 16
  for (Floats& sum : sums) sum = hn::Zero(kF);
  for (int64_t r = 0; r < rows; ++r, matrix += kHeadSize, ahead += kHeadSize) {
    for (size_t i = 0; i < kHeadSize; i += kCacheLine / sizeof(T)) __builtin_prefetch(ahead + i, 0, 2);
#pragma GCC unroll 16
    for (int v = 0; v < kHeadVectors; ++v) sums[v] = hn::MulAdd(splat(weights[r]), load(matrix + v * kLanes), sums[v]);
  }
#pragma GCC unroll 16
  for (int v = 0; v < kHeadVectors; ++v) store(sums[v], out + v * kLanes);
}

// Adds up to a page of frames to `softmax`. `scores` are base 2, and are masked here from `frames` on.
template <class T>
HWY_INLINE void add_page(OnlineSoftmax& softmax, float* scores, int64_t frames, const T* values, const float* scales,
                         const T* ahead) {
  std::fill(scores + frames, scores + kPageFrames, kMinusInfinity);
  Floats peaks = load(scores);
  for (int i = kLanes; i < kPageFrames; i += kLanes) peaks = hn::Max(peaks, load(scores + i));
  softmax.weigh(scores, peaks, scores, kPageFrames);
  if constexpr (std::is_same_v<T, int8_t>) {
    for (int i = 0; i < kPageFrames; i += kLanes) store(load(scores + i) * load(scales + i), scores + i);
  }
  HWY_ALIGN float sum[kHeadSize];
  weighted_sum(scores, values, frames, sum, ahead);
  softmax.add(sum);
}

HWY_INLINE void load_query(const Matrix& q, int64_t row, float* query) {
  with_float_type(q.type, [&]<class S>(S) HWY_ATTR {
    for (int i = 0; i < kHeadSize; i += kLanes) store(load(q.row<S>(row) + i) * splat(kScoreScale), query + i);
  });
}

void attend_cross(const CrossArgs& args) {
  with_operand_type(args.pool.type, [&]<class T>(T) HWY_ATTR {
    const auto* keys = static_cast<const T*>(args.pool.keys);
    const auto* values = static_cast<const T*>(args.pool.values);
    HWY_ALIGN float queries[kSharedRows][kHeadSize];
    HWY_ALIGN float scores[kPageFrames];
    OnlineSoftmax softmax[kSharedRows];
    for (int r = 0; r < args.rows; ++r) load_query(args.q, r, queries[r]);

    const int64_t pages = ceil_div(args.frames, kPageFrames);
    for (int64_t p = 0; p < pages; ++p) {
      const int64_t page = args.pages[p] * args.pool.heads;
      const int64_t next = args.pages[std::min(p + 1, pages - 1)] * args.pool.heads;
      const float* value_scales = nullptr;
      if constexpr (std::is_same_v<T, int8_t>) {
        value_scales = args.pool.value_scales + page * kPageFrames;
        for (size_t i = 0; i < kPageFrames; i += kCacheLine / sizeof(float)) {
          __builtin_prefetch(args.pool.key_scales + next * kPageFrames + i);
          __builtin_prefetch(args.pool.value_scales + next * kPageFrames + i);
        }
      }
      for (int r = 0; r < args.rows; ++r) {
        weighted_sum(queries[r], keys + page * kPageSize, kHeadSize, scores, keys + next * kPageSize);
        for (int i = 0; i < kPageFrames; i += kLanes) {
          Floats score = load(scores + i);
          if constexpr (std::is_same_v<T, int8_t>) score *= load(args.pool.key_scales + page * kPageFrames + i);
          store(hn::MulAdd(load(args.bias + args.pages[p] * kPageFrames + i), splat(kLog2E), score), scores + i);
        }
        add_page(softmax[r], scores, std::min<int64_t>(kPageFrames, args.frames - p * kPageFrames),
                 values + page * kPageSize, value_scales, values + next * kPageSize);
      }
    }
    with_float_type(args.out.type, [&]<class S>(S) HWY_ATTR {
      for (int r = 0; r < args.rows; ++r) softmax[r].finish(args.out.row<S>(r));
    });
  });
}

// Fills the whole page, with zeros after `frames`.
void store_page(const Pages& pool, int64_t page, const Matrix& k, const Matrix& v, int64_t frames) {
  page *= pool.heads;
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

DecoderKernels decoder_table() { return {store_page, attend_cross}; }

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
DecoderKernels decoder_kernels(const Isa& isa) { WS_CALL_FOR_ISA(isa, decoder_table); }
}  // namespace ws::cpu
#endif
