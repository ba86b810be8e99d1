// The text that precedes a window in its prompt.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ws {

class Context {
 public:
  // `budget` is the most tokens that tokens() returns. Hotwords keep their start, and may take half of it from an
  // initial prompt; that keeps its end, as the earlier windows' text does. Unless it is carried, it counts as such
  // text.
  Context(int64_t budget, std::span<const int32_t> hotwords, std::span<const int32_t> initial_prompt, bool carry);

  void append(std::span<const int32_t> tokens);
  // Drops all but the hotwords and a carried prompt.
  void forget();

  const std::vector<int32_t>& tokens() const { return tokens_; }

 private:
  int64_t budget_;
  int64_t pinned_;
  std::vector<int32_t> tokens_;
};

}  // namespace ws
