// A program of its own, because it replaces operator new. Every tensor, view and closure passes through that.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>

#include "kernels/backend.h"
#include "tests/support/toy_whisper.h"

namespace {
std::atomic<int64_t> allocations;
}

[[gnu::noinline]] void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace ws {
namespace {

// Over the steps that finish no sequence.
int64_t allocations_in_steps(Precision precision, bool graphs) {
  const Backend backend({.threads = 2});
  const Whisper model = test::ToyWeights().model(*backend.ops, precision);
  Engine engine(model, {.slots = 6, .max_length = 40, .graphs = graphs});
  for (const auto& clip : test::toy_clips(6)) {
    engine.admit({.window = {.samples = clip}, .prompt = model.config.tokens.prompt("", Task::kTranscribe)});
  }
  int64_t total = 0;
  int steps = 0;
  while (!engine.idle()) {
    const int64_t before = allocations;
    if (!engine.step().empty()) continue;
    total += allocations - before;
    ++steps;
  }
  EXPECT_GT(steps, 10);
  return total;
}

TEST(Replay, AllocatesNothing) {
  for (const Precision precision : {Precision::kFp32, Precision::kBf16, Precision::kInt8}) {
    EXPECT_EQ(allocations_in_steps(precision, true), 0) << name(precision);
  }
  EXPECT_GT(allocations_in_steps(Precision::kFp32, false), 0) << "the counter sees eager execution";
}

}  // namespace
}  // namespace ws
