// Flash attention for the encoder. A head's K and V are packed like weights and stay in the second-level cache, while
// a tile of queries passes over them a block of keys at a time.
#include <algorithm>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/encoder_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/softmax-inl.h"
#include "kernels/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {
namespace {

constexpr int kKeyBlock = 512;

// Stored activations of type S are multiplied as fp32 where the processor has no bf16 product.
template <class S>
struct PackedHead {
  using T = std::conditional_t<kOneInstruction<S>, S, float>;
  static constexpr int kPerWord = sizeof(uint32_t) / sizeof(T);
  static constexpr int kHeadWords = kHeadSize / kPerWord;

  explicit PackedHead(const HeadArgs& args)
      : padded(round_up(args.frames, kStrip)),
        bias(args.packed),
        keys(reinterpret_cast<uint32_t*>(bias + padded)),
        values(keys + padded * kHeadWords) {}

  uint32_t* key_panel(int64_t frame) const {
    return keys + frame / kTileColumns * kTileColumns * kHeadWords + frame % kTileColumns;
  }
  uint32_t* value_panel(int64_t frame, int column) const {
    return values + (column / kTileColumns * padded + frame) / kPerWord * kTileColumns;
  }

  int64_t padded;
  float* bias;       // [padded] base 2, minus infinity past the last frame
  uint32_t* keys;    // inputs: the head's dimensions; outputs: frames
  uint32_t* values;  // inputs: frames; outputs: the head's dimensions
};

template <class S>
void pack_head(const HeadArgs& args) {
  using Head = PackedHead<S>;
  using T = typename Head::T;
  const Head head(args);
  constexpr int kAhead = 8;  // frames; another core may have written them
  for (int64_t frame = 0; frame < head.padded; frame += Head::kPerWord) {
    HWY_ALIGN T k[Head::kPerWord][kHeadSize];
    HWY_ALIGN T v[Head::kPerWord][kHeadSize];
    for (int i = 0; i < Head::kPerWord; ++i) {
      head.bias[frame + i] = frame + i < args.frames ? args.key_bias[frame + i] * kLog2E : kMinusInfinity;
      for (const auto& [from, to] : {std::pair(&args.k, k[i]), std::pair(&args.v, v[i])}) {
        const S* row = from->template row<S>(frame + i);
        for (size_t j = 0; j < kHeadSize; j += kCacheLine / sizeof(S))
          __builtin_prefetch(row + kAhead * from->stride + j);
        if (frame + i >= args.frames) {
          std::fill_n(to, kHeadSize, T{});
        } else if constexpr (std::is_same_v<S, T>) {
          std::copy_n(row, kHeadSize, to);
        } else {
          convert(row, to, kHeadSize);
        }
      }
      uint32_t* keys = head.key_panel(frame + i);
#pragma GCC unroll 16
      for (int word = 0; word < Head::kHeadWords; ++word) {
        std::memcpy(keys + word * kTileColumns, &k[i][word * Head::kPerWord], sizeof(uint32_t));
      }
    }
    const hn::ScalableTag<T> d;
    for (int c = 0; c < kHeadSize; c += hn::Lanes(d)) {
      T* values = reinterpret_cast<T*>(head.value_panel(frame, c) + c % kTileColumns);
      if constexpr (Head::kPerWord == 1) {
        hn::StoreU(hn::Load(d, &v[0][c]), d, values);
      } else {
        hn::StoreInterleaved2(hn::Load(d, &v[0][c]), hn::Load(d, &v[1][c]), d, values);
      }
    }
  }
}

template <class S>
void attend(const HeadArgs& args, Range queries) {
  using Head = PackedHead<S>;
  using T = typename Head::T;
  constexpr int kRows = kTileRows<T>;
  const Head head(args);
  HWY_ALIGN T q[kRows][kHeadSize] = {};
  HWY_ALIGN float scores[kRows][kKeyBlock];
  HWY_ALIGN T weights[kRows][kKeyBlock];
  HWY_ALIGN float sums[kRows][kHeadSize];

  for (int64_t query = queries.begin; query < queries.end; query += kRows) {
    const int64_t rows = std::min<int64_t>(kRows, queries.end - query);
    for (int r = 0; r < rows; ++r) convert(args.q.row<S>(query + r), q[r], kHeadSize);
    for (int64_t r = query; r < query + kRows; ++r) {
      for (size_t j = 0; j < kHeadSize; j += kCacheLine / sizeof(S)) {
        __builtin_prefetch(args.q.row<S>(r + kRows) + j);
        __builtin_prefetch(args.out.row<S>(r) + j, 1);
      }
    }
    OnlineSoftmax softmax[kRows];
    for (int64_t first = 0; first < args.frames; first += kKeyBlock) {
      const int64_t count = std::min<int64_t>(kKeyBlock, round_up(args.frames, 2 * kLanes) - first);
      for (int64_t i = 0; i < count; i += kTileColumns) {
        multiply_rows<kRows, 0>(q[0], kHeadSize, head.key_panel(first + i), Head::kHeadWords, &scores[0][i], kKeyBlock,
                                nullptr);
      }
      Floats peaks[kRows];
      for (Floats& peak : peaks) peak = splat(kMinusInfinity);
      for (int64_t i = 0; i < count; i += kLanes) {
        const Floats bias = load(head.bias + first + i);
#pragma GCC unroll 6
        for (int r = 0; r < kRows; ++r) {
          const Floats score = hn::MulAdd(load(&scores[r][i]), splat(kScoreScale), bias);
          store(score, &scores[r][i]);
          peaks[r] = hn::Max(peaks[r], score);
        }
      }
      for (int r = 0; r < kRows; ++r) softmax[r].weigh(scores[r], peaks[r], weights[r], count);
      for (int i = 0; i < kHeadSize; i += kTileColumns) {
        multiply_rows<kRows, 0>(weights[0], kKeyBlock, head.value_panel(first, i), count / Head::kPerWord, &sums[0][i],
                                kHeadSize, nullptr);
      }
      for (int r = 0; r < kRows; ++r) softmax[r].add(sums[r]);
    }
    for (int r = 0; r < rows; ++r) softmax[r].finish(args.out.row<S>(query + r));
  }
}

void pack_any_head(const HeadArgs& args) {
  with_float_type(args.q.type, [&]<class S>(S) HWY_ATTR { pack_head<S>(args); });
}

void attend_any(const HeadArgs& args, Range queries) {
  with_float_type(args.q.type, [&]<class S>(S) HWY_ATTR { attend<S>(args, queries); });
}

}  // namespace

EncoderKernels encoder_table(const Isa& /*isa*/) { return {pack_any_head, attend_any}; }

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
EncoderKernels encoder_kernels(const Isa& isa) { WS_CALL_FOR_ISA(isa, encoder_table); }
}  // namespace ws::cpu
#endif
