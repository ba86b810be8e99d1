// Timings across positions and batch sizes, for the page's charts. docs/evaluation.md describes the results.
#pragma once

#include "csrc/eval/measurement.h"

namespace ws {

// Static and dynamic caches, under our kernels and the baseline's.
nlohmann::ordered_json sweep_positions(const Job& job);

// Our side and the baseline, from a batch of 1 to the job's.
nlohmann::ordered_json sweep_batch_sizes(const Job& job, const Measurement& ours);

}  // namespace ws
