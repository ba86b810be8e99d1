// The instruction sets that the CPU kernels are compiled for, chosen at run time.
#pragma once

// Before any Highway header. Every vector has a fixed size, so the scalable targets are left out, as are those that
// add nothing that the kernels use.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_NEON | HWY_ALL_SVE)

#include <cstdint>
#include <string_view>
#include <vector>

namespace ws::cpu {

struct Isa {
  std::string_view name;
  int64_t target;  // Highway's
  bool multiplies_bf16;
  // A dot product of bytes that Highway has no target for: VNNI without AVX-512, or ARM's without BF16.
  bool extra_dot = false;
};

// Those that this processor runs, best first.
std::vector<Isa> supported_isas();

// The best one, or the one that WHISPER_STATIC_ISA names.
Isa default_isa();

}  // namespace ws::cpu
