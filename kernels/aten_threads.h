#pragma once

namespace ws {

// How many threads ATen uses for the calling thread's operations. A program that also uses LibTorch keeps its own count
// on every other thread. Quick if nothing changes.
void set_aten_threads(int count);

}  // namespace ws
