// Vector arithmetic that the kernels share. Highway includes this once for each instruction set.
#if defined(WS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WS_SIMD_INL_H
#undef WS_SIMD_INL_H
#else
#define WS_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/cpu/kernels.h"

// Calls `function` as compiled for `isa`. Highway's own dispatch is one choice for the whole process.
#define WS_CALL_FOR_ISA(isa, function)                                                               \
  using Function = decltype(&HWY_STATIC_DISPATCH(function));                                         \
  const std::pair<int64_t, Function> versions[] = {{HWY_AVX3_ZEN4, HWY_CHOOSE_AVX3_ZEN4(function)},  \
                                                   {HWY_AVX3_DL, HWY_CHOOSE_AVX3_DL(function)},      \
                                                   {HWY_AVX3, HWY_CHOOSE_AVX3(function)},            \
                                                   {HWY_AVX2, HWY_CHOOSE_AVX2(function)},            \
                                                   {HWY_NEON_BF16, HWY_CHOOSE_NEON_BF16(function)}}; \
  for (const auto& [target, version] : versions) {                                                   \
    if (target == (isa).target && version) return version(isa);                                      \
  }                                                                                                  \
  return HWY_STATIC_DISPATCH(function)(isa)

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Bf16 = hwy::bfloat16_t;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;

inline constexpr hn::ScalableTag<float> kF;
inline constexpr hn::ScalableTag<int32_t> kI;
inline constexpr int kLanes = hn::MaxLanes(kF);
inline constexpr int kHeadVectors = kHeadSize / kLanes;
inline constexpr int kCacheLine = 64;
inline constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();
inline constexpr float kLog2E = std::numbers::log2e_v<float>;
// Softmax runs in base 2, so scores carry log2(e) as well as 1 / sqrt(kHeadSize).
inline constexpr float kScoreScale = kLog2E / 8;

HWY_INLINE Floats splat(float value) { return hn::Set(kF, value); }

template <class T>
HWY_INLINE Floats load(const T* from) {
  const auto stored = hn::LoadU(hn::Rebind<T, decltype(kF)>(), from);
  if constexpr (std::is_same_v<T, float>) {
    return stored;
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return hn::ConvertTo(kF, hn::PromoteTo(kI, stored));
  } else {
    return hn::PromoteTo(kF, stored);
  }
}

template <class T>
HWY_INLINE auto narrow(Floats value) {
  const hn::Rebind<T, decltype(kF)> d;
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return hn::DemoteTo(d, hn::NearestInt(value));
  } else {
    return hn::DemoteTo(d, value);
  }
}

template <class T>
HWY_INLINE void store(Floats value, T* to) {
  hn::StoreU(narrow<T>(value), hn::Rebind<T, decltype(kF)>(), to);
}

template <class From, class To>
HWY_INLINE void convert(const From* from, To* to, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) store(load(from + i), to + i);
}

// Calls body(T{}) for the type of an activation, or of an operand.
template <class Body>
HWY_INLINE void with_float_type(Type type, const Body& body) {
  type == Type::kF32 ? body(float{}) : body(Bf16{});
}

template <class B = int8_t, class Body>
HWY_INLINE void with_operand_type(Type type, const Body& body) {
  type == Type::kI8 ? body(B{}) : with_float_type(type, body);
}

template <class... Lower>
HWY_INLINE Floats polynomial(Floats x, float highest, Lower... lower) {
  Floats sum = splat(highest);
  ((sum = hn::MulAdd(sum, x, splat(lower))), ...);
  return sum;
}

// 2^x for -100 <= x <= 0. Minimax fits: the relative error is 2e-7, or 1e-4 for a result bound for bf16.
template <class Result>
HWY_INLINE Floats exp2_within_range(Floats x) {
  const Floats magic = splat(0x1.8p23F);  // adding it leaves the nearest integer in the low bits
  const Floats shifted = x + magic;
  const Floats rest = x - (shifted - magic);
  const Floats power = std::is_same_v<Result, float> ? polynomial(rest, 0.00132647423F, 0.00967151798F, 0.0555073376F,
                                                                  0.24022242F, 0.693146978F, 1.0F)
                                                     : polynomial(rest, 0.0550089587F, 0.242211375F, 0.69328297F, 1.0F);
  return hn::BitCast(kF, hn::BitCast(kI, power) + hn::ShiftLeft<23>(hn::BitCast(kI, shifted)));
}

// The same for any x <= 0, never below 2^-100.
template <class Result = float>
HWY_INLINE Floats exp2(Floats x) {
  return exp2_within_range<Result>(hn::IfThenElse(x < splat(-100), splat(-100), x));  // Max would drop a NaN
}

// The erf GELU, as max(x, 0) - |x| * Phi(-|x|), with a minimax fit of log2 Phi. The absolute error is 2e-7,
// or 2e-5 for a result bound for bf16.
template <class Result, int kCount>
HWY_INLINE void gelu(Floats (&x)[kCount]) {
  constexpr float kTerms[] = {-0.000722887162F, 0.00792235966F, -0.0531561379F, -0.458971019F, -1.1511338F, -1.0F};
  Floats size[kCount];
  Floats log_tail[kCount];
#pragma GCC unroll 4
  for (int i = 0; i < kCount; ++i) {
    size[i] = hn::Min(hn::Abs(x[i]), splat(7));
    log_tail[i] = splat(2.798117e-05F);
  }
#pragma GCC unroll 6
  for (const float term : kTerms) {
#pragma GCC unroll 4
    for (int i = 0; i < kCount; ++i) log_tail[i] = hn::MulAdd(log_tail[i], size[i], splat(term));
  }
#pragma GCC unroll 4
  for (int i = 0; i < kCount; ++i) {
    x[i] = hn::NegMulAdd(hn::Abs(x[i]), exp2_within_range<Result>(log_tail[i]), hn::ZeroIfNegative(x[i]));
  }
}

// `count` is a multiple of four vectors.
HWY_INLINE void round_to_int8(const float* from, float scale, int8_t* to, int64_t count, bool offset_to_unsigned) {
  const Floats inverse = splat(scale >= std::numeric_limits<float>::min() ? 1 / scale : 0);
  const hn::ScalableTag<int16_t> shorts;
  const hn::ScalableTag<int8_t> bytes;
  const auto offset = hn::Set(bytes, offset_to_unsigned ? int8_t{-128} : int8_t{0});
  const auto rounded = [&](int64_t i) HWY_ATTR
      __attribute__((always_inline)) { return hn::NearestInt(load(from + i) * inverse); };
  for (int64_t i = 0; i < count; i += 4 * kLanes) {
    const auto low = hn::OrderedDemote2To(shorts, rounded(i), rounded(i + kLanes));
    const auto high = hn::OrderedDemote2To(shorts, rounded(i + 2 * kLanes), rounded(i + 3 * kLanes));
    hn::StoreU(hn::OrderedDemote2To(bytes, low, high) ^ offset, bytes, to + i);
  }
}

// Symmetric int8, returning the scale. A value that is not finite makes the scale NaN, so that it is not lost.
HWY_INLINE float quantize(const float* from, int8_t* to, int64_t count) {
  Floats largest = hn::Zero(kF);
  Floats poison = hn::Zero(kF);
  for (int64_t i = 0; i < count; i += kLanes) {
    largest = hn::Max(largest, hn::Abs(load(from + i)));
    poison = hn::Or(poison, load(from + i) * hn::Zero(kF));
  }
  const float scale = hn::ReduceMax(kF, largest) / kInt8Limit + hn::ReduceSum(kF, poison);
  round_to_int8(from, scale, to, count, false);
  return scale;
}

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
