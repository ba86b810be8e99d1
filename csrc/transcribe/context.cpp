#include "csrc/transcribe/context.h"

#include <algorithm>

namespace ws {

Context::Context(int64_t budget, std::span<const int32_t> hotwords, std::span<const int32_t> initial_prompt, bool carry)
    : budget_(budget),
      pinned_(std::min(std::ssize(hotwords), budget - std::min(std::ssize(initial_prompt), budget / 2))),
      tokens_(hotwords.begin(), hotwords.begin() + pinned_) {
  append(initial_prompt);
  if (carry) pinned_ = std::ssize(tokens_);
}

void Context::append(std::span<const int32_t> tokens) {
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  const auto oldest = tokens_.begin() + pinned_;
  tokens_.erase(oldest, oldest + std::max<int64_t>(std::ssize(tokens_) - budget_, 0));
}

void Context::forget() { tokens_.resize(pinned_); }

}  // namespace ws
