#pragma once

#include "kernels/cpu/isa.h"
#include "kernels/search/choice.h"

namespace ws::cpu {

// The Team of kernels/search/choice.h: one thread, with vectors.
struct SearchKernels {
  Summary (*summarize)(const float* logits, TokenRange tokens, float scale);
  void (*top)(const float* logits, TokenRange tokens, int count, Candidate* best);

  template <class F>
  static void each(int count, const F& f) {
    for (int i = 0; i < count; ++i) f(i);
  }

  template <class F>
  static bool any(int count, const F& f) {
    for (int i = 0; i < count; ++i) {
      if (f(i)) return true;
    }
    return false;
  }
};

SearchKernels search_kernels(const Isa& isa);

}  // namespace ws::cpu
