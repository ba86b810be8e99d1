#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/devices.h"
#include "models/kv_cache.h"

namespace ws {

inline constexpr int64_t kMaxSlots = 4096;

struct EngineOptions {
  int64_t slots = 32;
  int64_t max_length = 448;  // counts the prompt
  CacheKind cache = CacheKind::kStatic;
  bool graphs = true;
  bool refill = true;         // off: a batch runs until its last sequence ends
  int64_t prompt_rows = 0;    // the largest step has this many rows for each slot; 0: enough for long prompts
  int64_t encoder_clips = 1;  // windows in one pass of the encoder; one keeps a CPU's caches warm
  int64_t beams = 1;          // the most beams or samples of a request, for which every slot has room
  bool alignment = false;     // whether requests may ask for an Alignment
};

// EngineOptions::encoder_clips for a user's wish, where 0 leaves it to the device.
inline int64_t encoder_clips(DeviceKind device, int64_t slots, int64_t wanted) {
  return wanted == 0 ? default_encoder_clips(device, slots) : std::min(wanted, slots);
}

// Throws, naming `what`, unless low <= value <= high.
void check_range(const char* what, int64_t value, int64_t low, int64_t high);

// Throws if the options are out of range for the model.
void check_options(const WhisperConfig& config, const EngineOptions& options);

// The bytes that weights and buffers take with every slot in use.
int64_t memory_needed(const WhisperConfig& config, Precision precision, const EngineOptions& options,
                      DeviceKind device = DeviceKind::kCpu);

}  // namespace ws
