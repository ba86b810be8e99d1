// The register tile behind every matrix product, the encoder's attention included.
#if defined(WS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WS_TILE_INL_H
#undef WS_TILE_INL_H
#else
#define WS_TILE_INL_H
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {

// 32 registers hold 6 x 4 sums, 4 vectors of weights and a broadcast; 16 registers hold 6 x 2, 2 and 1.
inline constexpr int kTileVectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
inline constexpr int kTileColumns = kTileVectors * kLanes;

// The type of 8-bit activations. VNNI multiplies unsigned by signed bytes, so they carry an offset of 128 there.
using Byte = std::conditional_t<HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL, uint8_t, int8_t>;

// A signed byte on its way to ARM's dot product.
enum class DotByte : int8_t {};

// Calls body(Byte{}). Isa::extra_dot is told apart from the rest of its target here, by the type of its bytes.
template <class Body>
HWY_INLINE auto with_byte_type([[maybe_unused]] const Isa& isa, const Body& body) {
#if HWY_TARGET == HWY_AVX2
  if (isa.extra_dot) return body(uint8_t{});
#elif HWY_TARGET == HWY_NEON_WITHOUT_AES
  if (isa.extra_dot) return body(DotByte{});
#endif
  return body(Byte{});
}

template <class T>
inline constexpr bool kOneInstruction =
    std::is_same_v<T, Bf16> ? HWY_NATIVE_DOT_BF16 : !std::is_same_v<T, int8_t> || HWY_TARGET == HWY_NEON_BF16;

// A dot product made of several instructions needs registers for its parts.
template <class T>
inline constexpr int kTileRows = kOneInstruction<T> ? 6 : 4;

template <class T>
using Sum = std::conditional_t<sizeof(T) == 1, int32_t, float>;

// In each lane, sum + the dot product of one word of x with one word of w.
template <class T, class V>
HWY_INLINE V dot(Ints x_words, Ints w_words, V sum) {
  const hn::ScalableTag<std::conditional_t<std::is_enum_v<T>, int8_t, T>> d;
  const auto x = hn::BitCast(d, x_words);
  const auto w = hn::BitCast(d, w_words);
  if constexpr (std::is_same_v<T, float>) {
    return hn::MulAdd(x, w, sum);
  } else if constexpr (std::is_same_v<T, Bf16> && kOneInstruction<T>) {
    V unused = hn::Zero(kF);
    return hn::ReorderWidenMulAccumulate(kF, x, w, sum, unused);
  } else if constexpr (std::is_same_v<T, Bf16>) {
    sum = hn::MulAdd(hn::PromoteEvenTo(kF, x), hn::PromoteEvenTo(kF, w), sum);
    return hn::MulAdd(hn::PromoteOddTo(kF, x), hn::PromoteOddTo(kF, w), sum);
  } else if constexpr (std::is_same_v<T, uint8_t>) {
#if HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(w.raw));
    return sum;
#else
    return hn::SumOfMulQuadAccumulate(kI, x, hn::BitCast(hn::RebindToSigned<decltype(d)>(), w), sum);
#endif
  } else if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
    // Pairs are added in 16 bits with saturation. With the sign moved to x, 2 * 127 * 127 fits.
    const hn::Repartition<int16_t, decltype(d)> d16;
    const auto pairs = hn::SatWidenMulPairwiseAdd(d16, hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), hn::Abs(w)),
                                                  hn::IfNegativeThenNegOrUndefIfZero(w, x));
    return sum + hn::WidenMulPairwiseAdd(kI, pairs, hn::Set(d16, 1));
#if HWY_TARGET == HWY_NEON_WITHOUT_AES
  } else if constexpr (std::is_same_v<T, DotByte>) {
    asm(".arch_extension dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(x.raw), "w"(w.raw));
    return sum;
  } else if constexpr (std::is_same_v<T, int8_t>) {
    // Pairs are added in 16 bits, where 2 * 127 * 127 fits. Highway's general form widens to 32 first.
    const int16x8_t low = vmull_s8(vget_low_s8(x.raw), vget_low_s8(w.raw));
    return V(vpadalq_s16(sum.raw, vpaddq_s16(low, vmull_high_s8(x.raw, w.raw))));
#endif
  } else {
    return hn::SumOfMulQuadAccumulate(kI, x, w, sum);
  }
}

inline constexpr int kLineWords = kCacheLine / sizeof(uint32_t);
inline constexpr int kPanelLines = (kTileColumns + kLineWords - 1) / kLineWords;  // for each word of input

// out[kRows][kTileColumns] = x[kRows][words] times the panel `w` of a packed matrix (kernels.h). Each word of input
// also prefetches kLines lines, from `ahead` on. With fewer kVectors, the last columns are left out.
template <int kRows, int kLines, class T, int kVectors = kTileVectors>
HWY_NOINLINE void multiply_rows(const T* x, int64_t x_stride, const uint32_t* w, int64_t words, Sum<T>* out,
                                int64_t out_stride, const uint32_t* ahead) {
  const hn::ScalableTag<Sum<T>> d;
  hn::Vec<decltype(d)> sums[kRows][kVectors];
#pragma GCC unroll 24
  for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(d);

  int64_t word = 0;
  do {
    Ints weights[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      weights[v] = hn::LoadU(kI, reinterpret_cast<const int32_t*>(w + word * kTileColumns + v * kLanes));
    }
#pragma GCC unroll 4
    for (int line = 0; line < kLines; ++line) {
      __builtin_prefetch(ahead + word * std::min(kLines * kLineWords, kTileColumns) + line * kLineWords, 0, 2);
    }
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      int32_t bits = 0;
      std::memcpy(&bits, x + r * x_stride + word * (sizeof(bits) / sizeof(T)), sizeof(bits));
      const Ints inputs = hn::Set(kI, bits);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = dot<T>(inputs, weights[v], sums[r][v]);
#if HWY_ARCH_X86 && HWY_COMPILER_GCC_ACTUAL
        asm("" : "+v"(sums[r][v].raw));  // else GCC keeps each integer sum in two registers, and spills the tile
#endif
      }
    }
  } while (++word < words);

#pragma GCC unroll 24
  for (int i = 0; i < kRows * kVectors; ++i) {
    hn::StoreU(sums[i / kVectors][i % kVectors], d, out + i / kVectors * out_stride + i % kVectors * kLanes);
  }
}

// The same for 1 to kTileRows<T> rows.
template <int kLines, class T, int kRows = kTileRows<T>>
HWY_INLINE void multiply_tile(int64_t rows, const T* x, int64_t x_stride, const uint32_t* w, int64_t words, Sum<T>* out,
                              const uint32_t* ahead) {
  if (rows == kRows) {
    multiply_rows<kRows, kLines>(x, x_stride, w, words, out, kTileColumns, ahead);
  } else if constexpr (kRows > 1) {
    multiply_tile<kLines, T, kRows - 1>(rows, x, x_stride, w, words, out, ahead);
  }
}

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
