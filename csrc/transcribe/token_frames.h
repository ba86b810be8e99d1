// When each token is spoken, from what the alignment heads attended to.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ws {

// [tokens][frames], summed over heads: how much more each token attends to a frame than the other tokens do.
class Affinity {
 public:
  Affinity(int64_t tokens, int64_t frames) : frames_(frames), sums_(tokens * frames) {}

  // Takes one head's scores before the softmax.
  void add_head(std::vector<float> scores);

  // For `count` tokens from `first` on, the frame at which the best path through them reaches each.
  std::vector<int64_t> first_frames(int64_t first, int64_t count) const;

  std::span<const float> sums() const { return sums_; }

 private:
  int64_t frames_;
  std::vector<float> sums_;
};

// Dynamic time warping: the path of the largest sum through gain [rows][frames], from corner to corner, in steps to
// the right, down, or both. Returns where it enters each row.
std::vector<int64_t> warp(std::span<const float> gain, int64_t frames);

}  // namespace ws
