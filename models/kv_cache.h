// The decoder's two caches.
#pragma once

#include <vector>

#include "models/whisper.h"

namespace ws {

enum class CacheKind {
  kStatic,   // padded to the maximum length once
  kDynamic,  // as long as the longest sequence, and grown by concatenation
};

class SelfCache {
 public:
  // A slot here is one sequence.
  // Graphs bind addresses, so with `for_graphs` a dynamic cache is copied into fixed storage after it grows.
  SelfCache(const Whisper& model, CacheKind kind, int64_t slots, int64_t max_length, bool for_graphs);

  // Gives a dynamic cache this shape, keeping the entries that fit.
  void resize(int64_t slots, int64_t length);

  // Launches the replacement of NaN and infinity in a slot. The reference ops add their mask, which cannot hide those.
  void scrub(Stream& stream, int64_t slot) const;

  const SelfKv& layer(size_t index) const { return layers_[index]; }

 private:
  std::vector<SelfKv> layers_;
  std::vector<SelfKv> storage_;
};

// The pool of cross-attention pages for `slots` windows of audio, for each layer.
std::vector<CrossKv> make_cross_cache(const Whisper& model, int64_t slots);

}  // namespace ws
