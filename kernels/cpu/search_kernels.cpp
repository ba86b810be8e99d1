// The passes over a row of logits that the rules of kernels/search/ ask for.
#include <algorithm>

#include "kernels/cpu/search_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/search_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBlock = 4 * kLanes;

// Calls visit(first token, its kBlock logits) until that returns false. The last block is filled up with bans.
template <class Visit>
HWY_INLINE void scan(const float* logits, TokenRange tokens, const Visit& visit) {
  int32_t first = tokens.begin;
  for (; first + kBlock <= tokens.end; first += kBlock) {
    if (!visit(first, logits + first)) return;
  }
  if (first >= tokens.end) return;
  HWY_ALIGN float last[kBlock];
  std::fill(std::copy(logits + first, logits + tokens.end, last), last + kBlock, kMinusInfinity);
  visit(first, last);
}

HWY_INLINE Floats largest(const float* block) {
  return hn::Max(hn::Max(load(block), load(block + kLanes)),
                 hn::Max(load(block + 2 * kLanes), load(block + 3 * kLanes)));
}

Summary summarize(const float* logits, TokenRange tokens, float scale) {
  Floats peaks = splat(kMinusInfinity);
  scan(logits, tokens, [&](int32_t, const float* block) HWY_ATTR {
    peaks = hn::Max(peaks, largest(block));
    return true;
  });
  Summary summary{.peak = hn::ReduceMax(kF, peaks)};

  const Floats shift = splat(std::max(summary.peak, std::numeric_limits<float>::lowest()));
  Floats total = hn::Zero(kF);
  auto broken = hn::MaskFalse(kF);  // exp2 would lose a NaN
  scan(logits, tokens, [&](int32_t, const float* block) HWY_ATTR {
    Floats sum = hn::Zero(kF);
#pragma GCC unroll 4
    for (int i = 0; i < kBlock; i += kLanes) {
      const Floats power = (load(block + i) - shift) * splat(scale * kLog2E);
      broken = hn::Or(broken, hn::IsNaN(power));
      sum += hn::IfThenElseZero(power > splat(-100), exp2(power));
    }
    total += sum;
    return true;
  });
  summary.total = hn::AllFalse(kF, broken) ? hn::ReduceSum(kF, total) : NAN;
  if (!(summary.total > 0)) return summary;

  scan(logits, tokens, [&](int32_t first, const float* block) HWY_ATTR {
    if (hn::AllFalse(kF, largest(block) == shift)) return true;
    summary.token = first + static_cast<int32_t>(std::find(block, block + kBlock, summary.peak) - block);
    return false;
  });
  return summary;
}

// Few blocks hold anything above the last of the best so far.
void top(const float* logits, TokenRange tokens, int count, Candidate* best) {
  std::fill_n(best, count, Candidate{0, kMinusInfinity});
  Floats bar = splat(kMinusInfinity);
  scan(logits, tokens, [&](int32_t first, const float* block) HWY_ATTR {
    if (hn::AllFalse(kF, largest(block) > bar)) return true;
    for (int i = 0; i < kBlock; ++i) {
      int place = count - 1;
      if (!(block[i] > best[place].log_prob)) continue;
      for (; place > 0 && block[i] > best[place - 1].log_prob; --place) best[place] = best[place - 1];
      best[place] = {first + i, block[i]};
    }
    bar = splat(best[count - 1].log_prob);
    return true;
  });
}

}  // namespace

SearchKernels search_table(const Isa& /*isa*/) { return {summarize, top}; }

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
SearchKernels search_kernels(const Isa& isa) { WS_CALL_FOR_ISA(isa, search_table); }
}  // namespace ws::cpu
#endif
