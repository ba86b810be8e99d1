#include "benchmarks/ceilings.h"

#include <benchmark/benchmark.h>

#include <chrono>
#include <map>

#include "graphs/host_limits.h"
#include "graphs/thread_team.h"
#include "kernels/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/ceilings.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ws::cpu::HWY_NAMESPACE {

// The products' own tile on operands in the first-level cache. Returns the operations done.
template <class B>
int64_t multiply_hot(Type type) {
  constexpr int64_t kWords = 128;
  constexpr int64_t kRounds = 20'000;
  int64_t operations = 0;
  with_operand_type<B>(type, [&]<class T>(T) HWY_ATTR {
    constexpr int64_t kInputs = kWords * sizeof(uint32_t) / sizeof(T);
    HWY_ALIGN T x[kTileRows<T> * kInputs] = {};
    HWY_ALIGN uint32_t weights[kWords * kStrip] = {};
    HWY_ALIGN Sum<T> sums[kTileRows<T> * kTileColumns];
    for (int64_t round = 0; round < kRounds; ++round) {
      benchmark::DoNotOptimize(x);
      benchmark::DoNotOptimize(weights);
      multiply_rows<kTileRows<T>, 0>(x, kInputs, weights, kWords, sums, kTileColumns, nullptr);
      benchmark::DoNotOptimize(sums);
    }
    operations = 2 * kRounds * kTileRows<T> * kTileColumns * kInputs;
  });
  return operations;
}

// In several streams, which a core reads faster than one. Returns the bytes read.
int64_t read_all(const int32_t* words, int64_t count) {
  constexpr int64_t kStreams = 4;
  const int64_t length = count / kStreams / kLanes * kLanes;
  Ints sum = hn::Zero(kI);
  for (int64_t i = 0; i < length; i += kLanes) {
    for (int64_t stream = 0; stream < kStreams; ++stream) sum += hn::LoadU(kI, words + stream * length + i);
  }
  int32_t total = hn::ReduceSum(kI, sum);
  benchmark::DoNotOptimize(total);
  return kStreams * length * int64_t{sizeof(int32_t)};
}

auto ceiling_table(const Isa& isa) {
  return with_byte_type(isa, []<class B>(B) HWY_ATTR { return std::pair(&multiply_hot<B>, &read_all); });
}

}  // namespace ws::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ws::cpu {
static auto ceiling_kernels() { WS_CALL_FOR_ISA(default_isa(), ceiling_table); }
}  // namespace ws::cpu

namespace ws::bench {
namespace {

// The best of several tries. work(thread) returns how much it did.
double best_rate(const std::function<int64_t(int64_t)>& work) {
  constexpr int kTries = 9;
  ThreadTeam team(usable_cores());
  double best = 0;
  for (int i = 0; i < kTries; ++i) {
    std::atomic<int64_t> done = 0;
    const auto start = std::chrono::steady_clock::now();
    team.run(team.size(), [&](int64_t thread) { done += work(thread); });
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(done) / seconds.count());
  }
  return best;
}

}  // namespace

double peak_operations(Type operands) {
  static std::map<Type, double> known;
  const auto multiply = cpu::ceiling_kernels().first;
  if (!known.contains(operands)) known[operands] = best_rate([&](int64_t) { return multiply(operands); });
  return known[operands];
}

double peak_bandwidth() {
  static const double rate = [] {
    const at::Tensor words =
        allocate({usable_cores(), (int64_t{256} << 20) / usable_cores() / 64 * 64}, at::kInt).fill_(1);
    return best_rate([&, read = cpu::ceiling_kernels().second](int64_t thread) {
      return read(words.data_ptr<int32_t>() + thread * words.size(1), words.size(1));
    });
  }();
  return rate;
}

}  // namespace ws::bench
#endif
