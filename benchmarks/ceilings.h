// What this machine can do at best, measured once on all usable cores.
#pragma once

#include "kernels/matrix.h"

namespace ws::bench {

// Operations a second on operands of this type that never leave the registers.
double peak_operations(Type operands);

// Bytes a second, read from far more memory than the caches hold.
double peak_bandwidth();

}  // namespace ws::bench
