#include "kernels/cpu/isa.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace ws::cpu {

static bool has_vex_vnni() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avxvnni");
#else
  return false;
#endif
}

std::vector<Isa> supported_isas() {
  constexpr Isa kAll[] = {
      {"avx512-bf16", HWY_AVX3_ZEN4, true},
      {"avx512-vnni", HWY_AVX3_DL, false},
      {"avx512", HWY_AVX3, false},
      {"avx2-vnni", HWY_AVX2, false, true},
      {"avx2", HWY_AVX2, false},
      {"sse2", HWY_SSE2, false},
      {"neon-bf16", HWY_NEON_BF16, true},
      {"neon", HWY_NEON_WITHOUT_AES, false},
  };
  int64_t supported = hwy::SupportedTargets();
  // Highway reports its Zen 4 target on AMD alone, but the instructions are a subset of Sapphire Rapids'.
  if ((supported & HWY_AVX3_SPR) != 0) supported |= HWY_AVX3_ZEN4;
  std::vector<Isa> isas;
  for (const Isa& isa : kAll) {
    if ((supported & HWY_TARGETS & isa.target) != 0 && (!isa.vex_vnni || has_vex_vnni())) isas.push_back(isa);
  }
  return isas;
}

Isa default_isa() {
  const char* wanted = std::getenv("WHISPER_STATIC_ISA");
  std::string names;
  for (const Isa& isa : supported_isas()) {
    if (wanted == nullptr || *wanted == '\0' || isa.name == wanted) return isa;
    names.append(" ").append(isa.name);
  }
  if (names.empty()) throw std::runtime_error("the CPU kernels need an x86-64 or 64-bit ARM processor");
  throw std::runtime_error("WHISPER_STATIC_ISA is '" + std::string(wanted) +
                           "', but this processor runs only:" + names);
}

}  // namespace ws::cpu
