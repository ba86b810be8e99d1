// The engine on a stream that runs ahead of the host must give the results of one that decodes clips one by one.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include <set>

#include "csrc/engine/engine.h"
#include "graphs/cpu_stream.h"
#include "kernels/backend.h"
#include "kernels/reference/reference_ops.h"
#include "tests/engine/deferred_stream.h"

namespace ws::test {
namespace {

using Pace = DeferredStream::Pace;
using Results = std::map<int64_t, Result>;

constexpr int64_t kMaxLength = 20;
constexpr int64_t kRequests = 23;

// So few tokens that the end token comes early, at a place that depends on the audio.
Whisper toy_model(Ops& ops) {
  const WhisperConfig config{
      .mels = 80,
      .width = 128,
      .encoder_layers = 2,
      .encoder_hidden = 128,
      .decoder_layers = 1,
      .decoder_hidden = 128,
      .audio_frames = 16,
      .text_positions = kMaxLength,
      .vocabulary = 16,
      .tokens = {.start = 1, .end = 0, .no_timestamps = 2, .transcribe = 3, .languages = {{"en", 4}, {"hi", 5}}}};
  const at::Generator generator = at::detail::createCPUGenerator(3);
  const auto source = [&](const std::string& name, at::IntArrayRef shape, bool /*optional*/) {
    const at::Tensor noise = at::randn(shape, generator);
    if (name.ends_with("layer_norm.weight")) return noise.fill_(1);
    if (name.ends_with("bias")) return noise.zero_();
    return noise.mul(name.find("decoder.embed") != std::string::npos ? 1 : 0.1);
  };
  return {config, source, ops, Precision::kFp32};
}

class TestOps final : public ReferenceOps {
 public:
  TestOps(Stream& stream, bool packed) : ReferenceOps(stream, at::kCPU), packed_(packed) {}

  bool prefers_packed_rows() const override { return packed_; }

  void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) override {
    if (clips.queries == 0)
      stream().launch_aten([this, count = clips.start.size(0)] { encoder_passes.push_back(count); });
    ReferenceOps::encoder_attention(out, qkv, clips);
  }

  std::vector<int64_t> encoder_passes;  // the clips in each

 private:
  bool packed_;
};

// Of every kind: a given language, a detected one, and forced tokens. The samples do not outlive the call.
void admit(Engine& engine, int64_t id) {
  const at::Tensor noise = at::randn({5120 - 211 * id}, at::detail::createCPUGenerator(id)).mul(0.01 * (id % 7 + 1));
  Request request{.id = id,
                  .window = {.samples = {noise.data_ptr<float>(), static_cast<size_t>(noise.numel())}},
                  .prompt = {1, id % 3 == 0 ? kDetectLanguage : 4, 3, static_cast<int32_t>(6 + id % 10)}};
  if (id % 6 == 1) request.forced = {7, 8, 9, 10, 11, 12, 13, static_cast<int32_t>(id % 15 + 1), 0};
  engine.admit(request);
  noise.fill_(NAN);
}

Results decode_all(Engine& engine) {
  Results results;
  for (int64_t next = 0; next < kRequests || !engine.idle();) {
    while (next < kRequests && engine.has_room()) admit(engine, next++);
    for (const Result& result : engine.step()) EXPECT_TRUE(results.emplace(result.id, result).second);
  }
  return results;
}

const Results& one_by_one() {
  static const Results results = [] {
    CpuStream stream(1);
    TestOps ops(stream, false);
    const Whisper model = toy_model(ops);
    Engine engine(model, {.slots = 1, .max_length = kMaxLength, .graphs = false});
    return decode_all(engine);
  }();
  return results;
}

void expect_right_results(Engine& engine) {
  const Results results = decode_all(engine);
  ASSERT_EQ(std::ssize(results), kRequests);
  for (const auto& [id, expected] : one_by_one()) {
    const Result& actual = results.at(id);
    EXPECT_FALSE(actual.failed) << id;
    EXPECT_EQ(actual.prompt, expected.prompt) << id;
    EXPECT_EQ(actual.tokens, expected.tokens) << id;
    EXPECT_EQ(actual.hit_limit, expected.hit_limit) << id;
    EXPECT_NEAR(actual.log_prob, expected.log_prob, 2e-3) << id;
  }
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
  for (const EngineOptions& options : every_mode()) {
    SCOPED_TRACE(c10::str("slots ", options.slots, ", static ", options.cache == CacheKind::kStatic, ", graphs ",
                          options.graphs, ", refill ", options.refill));
    Engine engine(model, options);
    expect_right_results(engine);
  }
}

// Without this, slots would all be refilled together and the other tests would show little.
TEST(RunAhead, TheRequestsEndAtManyLengths) {
  std::set<size_t> lengths;
  std::set<double> log_probs;
  for (const auto& [id, result] : one_by_one()) {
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
}

INSTANTIATE_TEST_SUITE_P(PaceAndPacking, RunAheadTest,
                         ::testing::Combine(::testing::Values(Pace::kLate, Pace::kPrompt), ::testing::Bool()));

class LateDevice : public ::testing::Test {
 protected:
  Engine make_engine(EngineOptions options) {
    options.max_length = kMaxLength;
    return {model_, options};
  }

  DeferredStream stream_{Pace::kLate};
  TestOps ops_{stream_, true};
  Whisper model_ = toy_model(ops_);
};

TEST_F(LateDevice, RunsDryOnlyAfterTheLastRequest) {
  for (const int64_t slots : {1, 4}) {
    Engine engine = make_engine({.slots = slots});
    const int64_t before = stream_.stalls();
    decode_all(engine);
    EXPECT_EQ(stream_.stalls() - before, 1);
  }
}

TEST_F(LateDevice, RunsDryAtEveryStepOfTheBaseline) {
  Engine engine = make_engine({.slots = 4, .cache = CacheKind::kDynamic, .graphs = false, .refill = false});
  decode_all(engine);
  EXPECT_GT(stream_.waits(), kRequests);
  EXPECT_EQ(stream_.stalls(), stream_.waits());
}

TEST_F(LateDevice, IsNotWaitedForOnAdmission) {
  Engine engine = make_engine({.slots = 4, .encoder_clips = 2});
  const int64_t before = stream_.waits();
  ops_.encoder_passes.clear();
  for (int64_t id = 0; id < 4; ++id) admit(engine, id);
  EXPECT_EQ(stream_.waits(), before);
  EXPECT_TRUE(ops_.encoder_passes.empty());
  engine.synchronize();
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{2, 2}));
}

TEST_F(LateDevice, EncodesNoPaddingClip) {
  Engine engine = make_engine({.slots = 8, .encoder_clips = 8});
  ops_.encoder_passes.clear();
  for (int64_t id = 0; id < 7; ++id) admit(engine, id);
  engine.step();
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{7}));
}

TEST_F(LateDevice, HoldsALoneRefillBackForAFewSteps) {
  Engine engine = make_engine({.slots = 9, .prompt_rows = 1, .encoder_clips = 8});
  ops_.encoder_passes.clear();
  const Request request{.prompt = {1}, .forced = std::vector<int32_t>(kMaxLength - 1, 7)};
  while (engine.has_room()) engine.admit(request);
  for (int step = 0; step < 4; ++step) engine.step();
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{8}));
  for (int step = 0; step < 8; ++step) ASSERT_TRUE(engine.step().empty());
  EXPECT_EQ(ops_.encoder_passes, (std::vector<int64_t>{8, 1}));
}

TEST(RunAheadOnGpu, ChangesNoResult) {
  if (!cuda_report().usable()) GTEST_SKIP() << cuda_report().cause;
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    const Backend backend({.device = DeviceKind::kCuda, .kernels = kernels, .precision = Precision::kFp32});
    SCOPED_TRACE(backend.ops->name());
    expect_right_in_every_mode(*backend.ops);
  }
}

}  // namespace
}  // namespace ws::test
