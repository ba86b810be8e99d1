#include "csrc/engine/step_shapes.h"

#include <algorithm>
#include <bit>
#include <set>

namespace ws {
namespace {

constexpr int64_t kShortPrompt = 4;
constexpr int64_t kLongPrompt = 256;  // the longest context that transcription gives fits in one step

}  // namespace

int64_t bucket_for(int64_t count, int64_t largest) {
  return std::min(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count))), largest);
}

std::vector<int64_t> buckets(int64_t largest) {
  std::vector<int64_t> sizes = {largest};
  while (sizes.back() > 1) sizes.push_back(bucket_for(sizes.back(), 2 * largest) / 2);
  return sizes;
}

StepShapes::StepShapes(const EngineOptions& options, bool packed) : options_(options), packed_(packed) {
  const int64_t sequences = options.slots * options.beams;
  const int64_t long_prompt = std::min(kLongPrompt, options.max_length);
  depths_ = {options.prompt_rows, 1};
  if (options.prompt_rows == 0) depths_ = {std::max(kShortPrompt, long_prompt / sequences), kShortPrompt, 1};
}

int64_t StepShapes::max_rows() const {
  if (!packed_) return options_.slots * options_.beams * depths_.front();
  if (options_.prompt_rows > 0) return options_.slots * std::max(options_.beams, options_.prompt_rows);
  return std::max(options_.slots * std::max(options_.beams, kShortPrompt), std::min(kLongPrompt, options_.max_length));
}

// `size` is the rows of a packed step, or the slots of a rectangle. Unless tokens are forced, a slot needs logits for
// each beam, or for its no-speech probability and its first token.
StepShape StepShapes::shape(int64_t size, int64_t depth, bool forced) const {
  const int64_t rows = packed_ ? size : size * options_.beams * depth;
  const int64_t choosing = (packed_ ? options_.slots : size) * std::max<int64_t>(options_.beams, 2);
  return {.rows = rows,
          .logit_rows = forced ? rows : std::min(rows, choosing),
          .depth = depth,
          .aligns = forced && options_.alignment};
}

std::vector<StepShape> StepShapes::all_static() const {
  std::set<StepShape, std::greater<>> shapes;
  for (const int64_t depth : packed_ ? std::vector<int64_t>{0} : depths_) {
    for (const int64_t size : buckets(packed_ ? max_rows() : options_.slots)) {
      shapes.insert({shape(size, depth, true), shape(size, depth, false)});
    }
  }
  return {shapes.begin(), shapes.end()};
}

StepShape StepShapes::next(std::span<const Sequence> sequences, const StepNeeds& needs) const {
  int64_t rows = needs.rows;
  int64_t deepest = 0;
  for (const Sequence& sequence : sequences) {
    rows += std::max(sequence.pending() - 1, 0);
    deepest = std::max<int64_t>(deepest, sequence.pending());
  }
  // Only a graph needs its size rounded up to a bucket, and only eager steps can differ without a capture.
  const auto size = [&](int64_t count, int64_t largest) {
    return options_.graphs ? bucket_for(count, largest) : std::min(count, largest);
  };
  int64_t depth = depths_.front();
  for (const int64_t shallower : depths_) depth = shallower >= deepest ? shallower : depth;
  StepShape shape =
      packed_ ? this->shape(size(rows, max_rows()), 0, needs.forced)
              : this->shape(size(std::ssize(sequences) / options_.beams, options_.slots), depth, needs.forced);
  shape.plain = needs.plain && !options_.graphs;
  if (options_.cache == CacheKind::kDynamic) {
    shape.cache_length = 1;
    for (const Sequence& sequence : sequences) {
      const int64_t fed = std::min<int64_t>(sequence.pending(), packed_ ? shape.rows : shape.depth);
      if (fed > 0) shape.cache_length = std::max(shape.cache_length, sequence.position + fed);
    }
  }
  return shape;
}

}  // namespace ws
