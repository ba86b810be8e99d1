// Attention of one query over its sequence's cache, whose entries may lie with other beams.
#include <algorithm>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/self_attention_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBlock = 64;

template <class T>
HWY_INLINE void prefetch(const T* entry) {
  for (size_t i = 0; i < kHeadSize; i += kCacheLine / sizeof(T)) __builtin_prefetch(entry + i, 0, 2);
}

// bf16 is widened as even and odd lanes, which takes no shuffle, and multiplied in pairs where the processor can.
template <class T>
HWY_INLINE Floats dot_lanes(const T* query, const T* key) {
  const hn::ScalableTag<T> d;
  Floats even = hn::Zero(kF);
  Floats odd = hn::Zero(kF);
#pragma GCC unroll 16
  for (size_t i = 0; i < kHeadSize; i += hn::MaxLanes(d)) {
    if constexpr (std::is_same_v<T, float>) {
      even = hn::MulAdd(load(query + i), load(key + i), even);
    } else {
      even = hn::ReorderWidenMulAccumulate(kF, hn::LoadU(d, query + i), hn::LoadU(d, key + i), even, odd);
    }
  }
  return std::is_same_v<T, float> ? even : hn::RearrangeToOddPlusEven(even, odd);
}

// For bf16, each two of `sums` are the even and the odd dimensions of one load.
template <class T>
HWY_INLINE void add_weighted(Floats (&sums)[kHeadVectors], Floats weight, const T* value) {
#pragma GCC unroll 8
  for (int v = 0; v < kHeadVectors; v += 2, value += 2 * kLanes) {
    if constexpr (std::is_same_v<T, float>) {
      sums[v] = hn::MulAdd(weight, load(value), sums[v]);
      sums[v + 1] = hn::MulAdd(weight, load(value + kLanes), sums[v + 1]);
    } else {
      const auto pairs = hn::LoadU(hn::ScalableTag<T>(), value);
      sums[v] = hn::MulAdd(weight, hn::PromoteEvenTo(kF, pairs), sums[v]);
      sums[v + 1] = hn::MulAdd(weight, hn::PromoteOddTo(kF, pairs), sums[v + 1]);
    }
  }
}

// The lanes of `kCount` dot products, added in pairs until they fill one vector. With kLanes of them, that is one
// lane for each, for a third of the work of as many reductions.
template <int kCount, class T>
HWY_INLINE Floats dots(const T* query, const T* keys, const T* values, const int64_t* offsets) {
  if constexpr (kCount == 1) {
    prefetch(values + *offsets);
    return dot_lanes(query, keys + *offsets);
  } else {
    const Floats low = dots<kCount / 2>(query, keys, values, offsets);
    const Floats high = dots<kCount / 2>(query, keys, values, offsets + kCount / 2);
    return hn::ConcatEven(kF, high, low) + hn::ConcatOdd(kF, high, low);
  }
}

template <class T>
HWY_INLINE void attend(const SelfArgs& args) {
  const auto* keys = static_cast<const T*>(args.keys);
  const auto* values = static_cast<const T*>(args.values);
  // From `first` on, repeating the last entry rather than reading past it.
  const auto locate = [&](int64_t first, int64_t* offsets) HWY_ATTR {
    const int64_t count = std::min<int64_t>(kBlock, round_up(args.length - first, kLanes));
    for (int i = 0; i < count; ++i) {
      const int64_t position = std::min(first + i, args.length - 1);
      const int64_t origin = args.origins != nullptr ? args.origins[position] : args.sequence;
      offsets[i] = origin * args.sequence_stride + position * kHeadSize;
    }
  };
  const T* query = args.q.row<T>(0);

  OnlineSoftmax softmax;
  int64_t both[2][kBlock];
  int64_t* offsets = both[0];
  int64_t* next = both[1];
  locate(0, offsets);
  for (int64_t first = 0; first < args.length; first += kBlock, std::swap(offsets, next)) {
    const int64_t count = std::min<int64_t>(kBlock, args.length - first);
    const int64_t padded = round_up(count, 2 * kLanes);
    HWY_ALIGN float scores[kBlock];
    for (int i = 0; i < count; i += kLanes) {
      store(dots<kLanes>(query, keys, values + args.ahead, offsets + i) * splat(kScoreScale), scores + i);
    }
    std::fill(scores + count, scores + padded, kMinusInfinity);
    Floats peaks = load(scores);
    for (int i = kLanes; i < padded; i += kLanes) peaks = hn::Max(peaks, load(scores + i));
    softmax.weigh(scores, peaks, scores, padded);

    if (first + kBlock < args.length) locate(first + kBlock, next);
    Floats sums[kHeadVectors];
#pragma GCC unroll 16
    for (Floats& sum : sums) sum = hn::Zero(kF);
    for (int i = 0; i < count; ++i) {
      if (first + kBlock + i < args.length) prefetch(keys + next[i]);
      if (args.ahead != 0) prefetch(keys + offsets[i] + args.ahead);
      add_weighted(sums, splat(scores[i]), values + offsets[i]);
    }
    HWY_ALIGN float sum[kHeadSize];
#pragma GCC unroll 8
    for (int v = 0; v < kHeadVectors; v += 2) {
      if constexpr (std::is_same_v<T, float>) {
        store(sums[v], sum + v * kLanes);
        store(sums[v + 1], sum + (v + 1) * kLanes);
      } else {
        hn::StoreInterleaved2(sums[v], sums[v + 1], kF, sum + v * kLanes);
      }
    }
    softmax.add(sum);
  }
  softmax.finish(args.out.row<T>(0));
}

void attend_self(const SelfArgs& args) {
  with_float_type(args.q.type, [&]<class T>(T) HWY_ATTR { attend<T>(args); });
}

}  // namespace

SelfKernel self_table(const Isa& /*isa*/) { return attend_self; }

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
SelfKernel self_kernel(const Isa& isa) { WS_CALL_FOR_ISA(isa, self_table); }
}  // namespace ws::cpu
#endif
