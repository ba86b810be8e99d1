// Which shape the next decode step takes. A static cache has a few shapes, all known at set-up.
#pragma once

#include <span>
#include <vector>

#include "csrc/engine/options.h"
#include "kernels/search/state.h"
#include "models/whisper_decoder.h"

namespace ws {

// 1, 2, 4, ... up to and including `largest`, largest first.
std::vector<int64_t> buckets(int64_t largest);

// The smallest of those that holds `count`, or the largest.
int64_t bucket_for(int64_t count, int64_t largest);

// What the running requests need of a step, apart from their pending tokens.
struct StepNeeds {
  // For each beam that they can have. The host may be a step behind, and one step can fork a sequence.
  int64_t rows = 0;
  bool forced = false;  // so that any row may need logits
  bool plain = true;    // Rows::plain
};

class StepShapes {
 public:
  StepShapes(const EngineOptions& options, bool packed);

  int64_t max_rows() const;

  // Every shape that a static cache can need, largest first.
  std::vector<StepShape> all_static() const;

  // `sequences` are those of the running batch's slots, finished ones included.
  StepShape next(std::span<const Sequence> sequences, const StepNeeds& needs) const;

 private:
  StepShape shape(int64_t size, int64_t depth, bool forced) const;

  EngineOptions options_;
  bool packed_;
  std::vector<int64_t> depths_;  // of rectangles, deepest first
};

}  // namespace ws
