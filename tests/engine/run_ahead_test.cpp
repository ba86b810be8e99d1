// The engine on a stream that runs ahead of the host must give the results of one that decodes clips one by one.
#include <gtest/gtest.h>

#include <set>

#include "graphs/cpu_stream.h"
#include "kernels/backend.h"
#include "kernels/reference/reference_ops.h"
#include "tests/engine/deferred_stream.h"
#include "tests/engine/same_results.h"
#include "tests/support/toy_whisper.h"

namespace ws::test {
namespace {

using Pace = DeferredStream::Pace;

constexpr int64_t kMaxLength = 20;
constexpr int64_t kRequests = 23;

// One layer in the decoder, and a short window, as the reference ops run it many times.
WhisperConfig small_config() {
  WhisperConfig config = timed_toy_config();
  config.decoder_layers = 1;
  config.audio_frames = 16;
  return config;
}

Whisper toy_model(Ops& ops, bool thinned = false) {
  Plan plan;
  if (thinned) plan.thinning[Padding::kSilence] = {.margin = 1, .sinks = {13}, .spread = 2};
  return ToyWeights(small_config()).model(ops, plan);
}

const std::vector<Request>& requests() {
  static const auto clips = toy_clips(kRequests, small_config().window_samples());
  static const auto all = toy_requests(clips);
  return all;
}

class TestOps final : public ReferenceOps {
 public:
  TestOps(Stream& stream, bool packed) : ReferenceOps(stream, at::kCPU), packed_(packed) {}

  bool prefers_packed_rows() const override { return packed_; }

  void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) override {
    if (clips.queries == 0) {
      stream().launch_aten([this, count = clips.start.size(0)] { encoder_passes.push_back(count); });
    }
    ReferenceOps::encoder_attention(out, qkv, clips);
  }

  std::vector<int64_t> encoder_passes;  // the clips in each

 private:
  bool packed_;
};

const std::vector<Result>& one_by_one() {
  static const std::vector<Result> results = [] {
    CpuStream stream(1);
    TestOps ops(stream, false);
    const Whisper model = toy_model(ops);
    Engine engine(model, {.slots = 1, .max_length = kMaxLength, .graphs = false, .beams = kToyBeams});
    return run_all(engine, requests());
  }();
  return results;
}

std::vector<EngineOptions> every_mode() {
  std::vector<EngineOptions> modes;
  for (const CacheKind cache : {CacheKind::kStatic, CacheKind::kDynamic}) {
    for (const bool graphs : {true, false}) {
      for (const bool refill : {true, false}) {
        modes.push_back({.slots = 5, .max_length = kMaxLength, .cache = cache, .graphs = graphs, .refill = refill});
        modes.back().encoder_clips = 4;
      }
    }
  }
  modes.push_back({.slots = 1, .max_length = kMaxLength});
  modes.push_back({.slots = 17, .max_length = kMaxLength, .encoder_clips = 6});  // where refills wait for company
  return modes;
}

void expect_right_in_every_mode(Ops& ops) {
  const Whisper model = toy_model(ops);
  for (EngineOptions& options : every_mode()) {
    options.beams = kToyBeams;
    SCOPED_TRACE(c10::str("slots ", options.slots, ", static ", options.cache == CacheKind::kStatic, ", graphs ",
                          options.graphs, ", refill ", options.refill));
    Engine engine(model, options);
    expect_same(run_all(engine, requests()), one_by_one(), 2e-3);
  }
}

void expect_right_when_thinned(Ops& ops) {
  const auto results = [](Ops& on, EngineOptions options) {
    const Whisper model = toy_model(on, true);
    options.max_length = kMaxLength;
    options.beams = kToyBeams;
    Engine engine(model, options);
    return run_all(engine, requests());
  };
  CpuStream stream(1);
  TestOps plain(stream, false);
  expect_same(results(ops, {.slots = 5, .encoder_clips = 4}), results(plain, {.slots = 1, .graphs = false}), 2e-3);
}

// Without this, slots would all be refilled together and the other tests would show little.
TEST(RunAhead, TheRequestsEndAtManyLengths) {
  std::set<size_t> lengths;
  std::set<double> log_probs;
  for (const Result& result : one_by_one()) {
    lengths.insert(result.tokens.size());
    log_probs.insert(std::round(result.log_prob * 100));
  }
  EXPECT_GE(lengths.size(), 5);
  EXPECT_GE(std::ssize(log_probs), kRequests - 2);
}

class RunAheadTest : public ::testing::TestWithParam<std::tuple<Pace, bool>> {};

TEST_P(RunAheadTest, ChangesNoResult) {
  DeferredStream stream(std::get<0>(GetParam()));
  TestOps ops(stream, std::get<1>(GetParam()));
  expect_right_in_every_mode(ops);
  expect_right_when_thinned(ops);
}

INSTANTIATE_TEST_SUITE_P(PaceAndPacking, RunAheadTest,
                         ::testing::Combine(::testing::Values(Pace::kLate, Pace::kPrompt), ::testing::Bool()));

class LateDevice : public ::testing::Test {
 protected:
  Engine make_engine(EngineOptions options) {
    options.max_length = kMaxLength;
    options.beams = kToyBeams;
    return {model_, options};
  }

  DeferredStream stream_{Pace::kLate};
  TestOps ops_{stream_, true};
  Whisper model_ = toy_model(ops_);
};

TEST_F(LateDevice, RunsDryOnlyAfterTheLastRequest) {
  std::vector<Request> usual = requests();
  for (Request& request : usual) request.logits = false;  // which the host has to wait for
  for (const int64_t slots : {1, 4}) {
    Engine engine = make_engine({.slots = slots});
    const int64_t before = stream_.stalls();
    run_all(engine, usual);
    EXPECT_EQ(stream_.stalls() - before, 1);
  }
}

TEST_F(LateDevice, RunsDryAtEveryStepOfTheBaseline) {
  Engine engine = make_engine({.slots = 4, .cache = CacheKind::kDynamic, .graphs = false, .refill = false});
  run_all(engine, requests());
  EXPECT_GT(stream_.waits(), kRequests);
  EXPECT_EQ(stream_.stalls(), stream_.waits());
}

TEST_F(LateDevice, IsNotWaitedForOnAdmission) {
  Engine engine = make_engine({.slots = 4, .encoder_clips = 2});
  const int64_t before = stream_.waits();
  ops_.encoder_passes.clear();
  for (int64_t id = 0; id < 4; ++id) engine.admit(requests()[id]);
  EXPECT_EQ(stream_.waits(), before);
  EXPECT_TRUE(ops_.encoder_passes.empty());
  engine.synchronize();
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{2, 2}));
}

TEST_F(LateDevice, EncodesNoPaddingClip) {
  Engine engine = make_engine({.slots = 8, .encoder_clips = 8});
  ops_.encoder_passes.clear();
  for (int64_t id = 0; id < 7; ++id) engine.admit(requests()[id]);
  engine.step();
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{7}));
}

TEST_F(LateDevice, HoldsALoneRefillBackForAFewSteps) {
  Engine engine(model_, {.slots = 9, .max_length = kMaxLength, .prompt_rows = 1, .encoder_clips = 8});
  ops_.encoder_passes.clear();
  const Request request{.prompt = {1}, .forced = std::vector<int32_t>(kMaxLength - 1, 7)};
  while (engine.has_room()) engine.admit(request);
  for (int step = 0; step < 4; ++step) engine.step();
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{8}));
  for (int step = 0; step < 8; ++step) ASSERT_TRUE(engine.step().empty());
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{8, 1}));
}

// A cancelled request is still in the step that the device is running, and may have finished there.
TEST_F(LateDevice, ReturnsNothingOfARequestCancelledAtAnyStep) {
  for (int steps = 0; steps < kMaxLength + 2; ++steps) {
    Engine engine = make_engine({.slots = 1});
    Request request = requests()[1];
    request.keep = true;
    engine.admit(request);
    std::vector<Result> results;
    for (int step = 0; step < steps && results.empty(); ++step) results = engine.step();
    ASSERT_EQ(engine.cancel(request.id), results.empty());
    if (!results.empty()) engine.release(results[0].kept.value());
    ASSERT_TRUE(engine.idle() && engine.has_room());
    expect_same(run_all(engine, {requests()[4]})[0], one_by_one()[4], 2e-3);
  }
}

TEST(RunAheadOnGpu, ChangesNoResult) {
  if (!cuda_report().usable()) GTEST_SKIP() << cuda_report().cause;
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    const Backend backend({.device = DeviceKind::kCuda, .kernels = kernels, .precision = Precision::kFp32});
    SCOPED_TRACE(backend.ops->name());
    expect_right_in_every_mode(*backend.ops);
    expect_right_when_thinned(*backend.ops);
  }
}

}  // namespace
}  // namespace ws::test
