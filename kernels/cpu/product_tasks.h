// How a matrix product is shared among threads.
#pragma once

#include <algorithm>

#include "kernels/cpu/kernels.h"

namespace ws::cpu {

// The output is walked by blocks of rows that fit the second-level cache, then by strips, then by parts of a strip.
// A task is a stretch of that walk. Long ones come first, to keep operands in the cache and let the kernel prefetch;
// short ones then even out the threads. A few rows only wait for their weights, and get one even round.
class ProductTasks {
 public:
  ProductTasks(int64_t most_rows, int64_t words, int64_t outputs, int threads)
      : strips_(ceil_div(outputs, kStrip)),
        block_rows_(std::max<int64_t>(kRowStep, kBlockBytes / (words * 4) / kRowStep * kRowStep)),
        threads_(threads),
        rounds_(most_rows > kFewRows ? kRounds : 1) {}

  int64_t count() const { return threads_ * rounds_; }

  // Calls multiply(rows, strips) for what the task has of the first `rows`.
  template <class Multiply>
  void visit(int64_t task, int64_t rows, const Multiply& multiply) const {
    const int64_t blocks = ceil_div(rows, block_rows_);
    const int64_t parts = rows > kFewRows ? kParts : 1;
    const int64_t end = start(task + 1, blocks * strips_ * parts);
    for (int64_t at = start(task, blocks * strips_ * parts); at < end;) {
      const int64_t block = at / parts / strips_;
      const int64_t strip = at / parts % strips_;
      const int64_t part = at % parts;
      const auto row = [&](int64_t index) {
        return std::min(rows, round_up(ceil_div(rows * (block * parts + index), blocks * parts), kRowStep));
      };
      const int64_t whole = part == 0 ? std::min((end - at) / parts, strips_ - strip) : 0;
      const int64_t last = whole > 0 ? parts : std::min(parts, part + end - at);
      multiply({row(part), row(last)}, {strip, strip + std::max<int64_t>(whole, 1)});
      at += whole > 0 ? whole * parts : last - part;
    }
  }

 private:
  static constexpr int64_t kRowStep = 12;  // a multiple of every tile height
  static constexpr int64_t kBlockBytes = 400 << 10;
  static constexpr int64_t kFewRows = 48;
  static constexpr int64_t kParts = 4;
  static constexpr int64_t kRounds = 5;

  // Each round takes half of what is left, and the last takes all.
  int64_t start(int64_t task, int64_t total) const {
    const int64_t round = std::min(task / threads_, rounds_ - 1);
    const int64_t left = total >> round;
    const int64_t share = round == rounds_ - 1 ? left : left - (left >> 1);
    return total - left + share * (task - round * threads_) / threads_;
  }

  int64_t strips_;
  int64_t block_rows_;
  int64_t threads_;
  int64_t rounds_;
};

}  // namespace ws::cpu
