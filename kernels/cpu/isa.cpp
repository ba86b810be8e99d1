#include "kernels/cpu/isa.h"

#include <hwy/targets.h>

#if HWY_ARCH_ARM_A64
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace ws::cpu {
namespace {

struct Processor {
  int64_t targets;
  bool extra_dot;
};

#if HWY_ARCH_ARM_A64
// Linux is asked directly, so that Highway's headers are enough here, without its library.
Processor examine_processor() {
  constexpr uint64_t kBf16 = 1 << 14;  // HWCAP2_BF16, which older headers lack
  const uint64_t features = getauxval(AT_HWCAP);
  const bool dot = (features & HWCAP_ASIMDDP) != 0;
  const bool bf16 = dot && (features & HWCAP_ASIMDHP) != 0 && (getauxval(AT_HWCAP2) & kBf16) != 0;
  return {HWY_NEON_WITHOUT_AES | (bf16 ? HWY_NEON_BF16 : 0), dot};
}
#elif HWY_ARCH_X86_64
Processor examine_processor() {
  int64_t targets = hwy::SupportedTargets();
  // Highway reports its Zen 4 target on AMD alone, but the instructions are a subset of Sapphire Rapids'.
  if ((targets & HWY_AVX3_SPR) != 0) targets |= HWY_AVX3_ZEN4;
  return {targets, __builtin_cpu_supports("avxvnni") != 0};
}
#else
Processor examine_processor() { return {}; }
#endif

}  // namespace

std::vector<Isa> supported_isas() {
  constexpr Isa kAll[] = {
      {"avx512-bf16", HWY_AVX3_ZEN4, true},
      {"avx512-vnni", HWY_AVX3_DL, false},
      {"avx512", HWY_AVX3, false},
      {"avx2-vnni", HWY_AVX2, false, true},
      {"avx2", HWY_AVX2, false},
      {"sse2", HWY_SSE2, false},
      {"neon-bf16", HWY_NEON_BF16, true},
      {"neon-dot", HWY_NEON_WITHOUT_AES, false, true},
      {"neon", HWY_NEON_WITHOUT_AES, false},
  };
  const Processor here = examine_processor();
  std::vector<Isa> isas;
  for (const Isa& isa : kAll) {
    if ((here.targets & HWY_TARGETS & isa.target) != 0 && (!isa.extra_dot || here.extra_dot)) isas.push_back(isa);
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
