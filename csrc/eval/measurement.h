// One side's figures, and how they are taken.
#pragma once

#include <nlohmann/json.hpp>

#include "csrc/eval/job.h"
#include "csrc/eval/worst_clips.h"

namespace ws {

struct Measurement {
  std::vector<ClipScore> clips;  // in data set order
  std::vector<WorstClip> worst;

  std::string kernels;
  int64_t samples = 0;
  int64_t failed = 0;
  int64_t hit_limit = 0;
  int64_t split = 0;  // clips that took several windows
  int64_t tokens = 0;
  double audio_seconds = 0;
  double clock_seconds = 0;
  double latency_p50 = 0;
  double latency_p95 = 0;
  double setup_seconds = 0;
  double loading_seconds = 0;
  int64_t peak_memory_bytes = 0;
  int64_t peak_device_bytes = 0;  // on a GPU
  int64_t captures = 0;
  int64_t captures_after_setup = 0;
  int64_t replays = 0;
  double capture_seconds = 0;

  double loss_sum = 0;
  int64_t loss_tokens = 0;
  int64_t loss_clips = 0;
  double loss_seconds = 0;

  double samples_per_second() const { return static_cast<double>(samples - failed) / clock_seconds; }
  Accuracy accuracy() const {
    return {clips, loss_tokens > 0 ? std::optional(loss_sum / static_cast<double>(loss_tokens)) : std::nullopt};
  }
};

// Measures `side` in a process of its own. The first side, for which `first` is null, writes the predictions and names
// the clips that fail. Later ones score in its languages, so that detection cannot change a reference.
Measurement measure(const Job& job, const Side& side, const std::string& label, bool with_loss,
                    const Measurement* first);

}  // namespace ws
