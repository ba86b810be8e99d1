// Copies of the alignment heads' queries and keys. Their product is the cross-attention that word times are made from.
#pragma once

#include <vector>

#include "models/whisper.h"

namespace ws {

class AlignmentCache {
 public:
  // Keeps nothing, and launches nothing.
  AlignmentCache() = default;
  AlignmentCache(const Whisper& model, int64_t slots, int64_t max_length);

  // Each launches the copy of a decoder layer's share, from the operands of store_cross and of cross_attention.
  void keep_keys(Stream& stream, size_t layer, const at::Tensor& kv, const Clips& clips) const;
  void keep_queries(Stream& stream, size_t layer, const at::Tensor& q, const Rows& rows) const;

  // [frames or positions, alignment heads, kHeadSize] fp32. The queries mean something for one sequence to a slot.
  at::Tensor keys(int64_t slot) const { return keys_[slot]; }
  at::Tensor queries(int64_t slot) const { return queries_[slot]; }

 private:
  struct Share {
    at::Tensor heads;  // undefined if the layer has none
    at::Tensor keys;
    at::Tensor queries;
  };

  // With one more slot, at index -1, for what padding writes.
  at::Tensor keys_;
  at::Tensor queries_;
  std::vector<Share> layers_;
};

}  // namespace ws
