#include <gmock/gmock.h>

#include <set>

#include "kernels/backend.h"
#include "tests/engine/same_results.h"
#include "tests/support/toy_whisper.h"

namespace ws {
namespace {

using test::expect_same;
using test::run_all;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int64_t kMaxLength = 70;
constexpr std::array kCpuPrecisions = {Precision::kFp32, Precision::kBf16, Precision::kInt8};

class EngineTest : public ::testing::Test {
 protected:
  // Every third clip has its language detected.
  EngineTest() {
    for (size_t i = 0; i < clips_.size(); ++i) {
      requests_.push_back(
          {.window = {.samples = clips_[i]}, .prompt = tokens_.prompt(i % 3 == 0 ? "" : "de", Task::kTranscribe)});
    }
  }

  std::vector<Result> run(const BackendOptions& backend_options, const Plan& plan, EngineOptions options,
                          const std::vector<Request>& requests) {
    const Backend backend(backend_options);
    const Whisper model = weights_.model(*backend.ops, plan);
    options.max_length = kMaxLength;
    Engine engine(model, options);
    setup_stats_ = engine.graph_stats();
    std::vector<Result> results = run_all(engine, requests);
    stats_ = engine.graph_stats();
    return results;
  }

  test::ToyWeights weights_;
  SpecialTokens tokens_ = test::toy_config().tokens;
  std::vector<std::vector<float>> clips_ = test::toy_clips(14);
  std::vector<Request> requests_;
  GraphStats setup_stats_;
  GraphStats stats_;
};

// The other tests say little unless sequences differ and end at different times.
TEST_F(EngineTest, ResultsObeyTheRulesAndVary) {
  std::set<size_t> lengths;
  int at_limit = 0;
  for (const Result& result : run({}, Precision::kFp32, {.slots = 4}, requests_)) {
    lengths.insert(result.tokens.size());
    at_limit += result.hit_limit ? 1 : 0;
    EXPECT_EQ(result.hit_limit, result.prompt.size() + result.tokens.size() == kMaxLength);
    EXPECT_THAT(result.prompt, ::testing::ElementsAre(34, ::testing::AnyOf(35, 36, 37), 39, 40));
    EXPECT_FALSE(result.tokens.empty());
    EXPECT_THAT(result.tokens, ::testing::Each(::testing::AllOf(::testing::Lt(33), ::testing::Ne(1))));
  }
  EXPECT_GE(lengths.size(), 3);
  EXPECT_GE(at_limit, 1);
}

TEST_F(EngineTest, FusedResultsAreTheSameBitsInAnyBatchOnAnyThreads) {
  for (const Precision precision : kCpuPrecisions) {
    SCOPED_TRACE(name(precision));
    const auto alone = run({.threads = 1}, precision, {.slots = 1, .graphs = false}, requests_);
    expect_same(run({.threads = 2}, precision, {.slots = 3}, requests_), alone);
    expect_same(run({.threads = 5}, precision, {.slots = 32, .encoder_clips = 4}, requests_), alone);
    expect_same(run({.threads = 3}, precision, {.slots = 7, .refill = false, .prompt_rows = 1}, requests_), alone);
    auto reversed = run({.threads = 2}, precision, {.slots = 5}, {requests_.rbegin(), requests_.rend()});
    std::ranges::reverse(reversed);
    expect_same(reversed, alone);
  }
}

TEST_F(EngineTest, ThinnedResultsAreTheSameInAnyBatchAndOnBothKernels) {
  const auto thinned = [](Precision precision) {
    Plan plan(precision);
    plan.thinning[Padding::kSilence] = {.margin = 4, .sinks = {70, 71, 129}, .spread = 6};
    return plan;
  };
  for (const Precision precision : kCpuPrecisions) {
    SCOPED_TRACE(name(precision));
    const auto alone = run({.threads = 1}, thinned(precision), {.slots = 1, .graphs = false}, requests_);
    expect_same(run({.threads = 2}, thinned(precision), {.slots = 5, .encoder_clips = 4}, requests_), alone);
    EXPECT_EQ(stats_.captures, setup_stats_.captures);
    const auto whole = run({}, precision, {.slots = 5}, requests_);
    EXPECT_NE(alone[1].log_prob, whole[1].log_prob);
    expect_same(alone[2], whole[2], 0);  // it has no padding
  }
  expect_same(
      run({.kernels = Kernels::kReference}, thinned(Precision::kFp32), {.slots = 3, .encoder_clips = 2}, requests_),
      run({}, thinned(Precision::kFp32), {.slots = 1}, requests_), 2e-3);
}

TEST_F(EngineTest, ANanFailsNoOtherClipOfAThinnedPass) {
  Plan plan;
  plan.thinning[Padding::kSilence] = {.margin = 4, .spread = 6};
  clips_[0][100] = NAN;
  const auto results = run({.kernels = Kernels::kReference}, plan, {.slots = 2, .encoder_clips = 2},
                           {requests_[0], requests_[1], requests_[1]});
  EXPECT_TRUE(results[0].failed);
  EXPECT_FALSE(results[1].failed || results[2].failed);
}

TEST_F(EngineTest, ASlotKeepsNothingOfItsLastClip) {
  for (const Precision precision : kCpuPrecisions) {
    const auto results = run({}, precision, {.slots = 1}, {requests_[4], requests_[2], requests_[4]});
    expect_same(results[2], results[0], 0);
    EXPECT_NE(results[1].log_prob, results[0].log_prob);
  }
}

TEST_F(EngineTest, EveryCombinationOfSwitchesAgrees) {
  const auto expected = run({}, Precision::kFp32, {.slots = 1}, requests_);
  for (int bits = 0; bits < 16; ++bits) {
    SCOPED_TRACE(bits);
    const EngineOptions options{.slots = 5,
                                .cache = (bits & 1) != 0 ? CacheKind::kDynamic : CacheKind::kStatic,
                                .graphs = (bits & 2) != 0,
                                .refill = (bits & 4) != 0,
                                .encoder_clips = 3};
    const Kernels kernels = (bits & 8) != 0 ? Kernels::kReference : Kernels::kFused;
    expect_same(run({.kernels = kernels}, Precision::kFp32, options, requests_), expected, 2e-3);
    if (!options.graphs) {
      EXPECT_EQ(stats_.captures + stats_.replays, 0);
    } else if (options.cache == CacheKind::kStatic) {
      EXPECT_EQ(stats_.captures, setup_stats_.captures);
    }
  }
}

TEST_F(EngineTest, ADynamicCacheCapturesOneGraphForEachLength) {
  Request request = requests_[2];
  request.forced.assign(30, 2);
  run({}, Precision::kFp32, {.slots = 1, .cache = CacheKind::kDynamic, .prompt_rows = 1}, {request, request});
  EXPECT_EQ(stats_.captures - setup_stats_.captures, 33);  // the last of 34 tokens is never fed
}

TEST_F(EngineTest, RefillTakesFewerSteps) {
  run({}, Precision::kFp32, {.slots = 4, .refill = false}, requests_);
  const int64_t batched = stats_.replays;
  run({}, Precision::kFp32, {.slots = 4}, requests_);
  EXPECT_LT(stats_.replays, batched);
}

TEST_F(EngineTest, ForcedTokensScoreAlikeInStepsOfAnyDepth) {
  std::vector<Request> requests(requests_.begin(), requests_.begin() + 5);
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i].prompt = tokens_.prompt("hi", Task::kTranslate);
    for (size_t j = 0; j < 13 * i; ++j) requests[i].forced.push_back(static_cast<int32_t>(j * 7 % 33));
    requests[i].forced.push_back(tokens_.end);
  }
  const auto one_by_one = run({}, Precision::kFp32, {.slots = 1, .prompt_rows = 1}, requests);
  EXPECT_EQ(one_by_one[3].tokens.size(), 39);
  expect_same(run({}, Precision::kFp32, {.slots = 2, .prompt_rows = 32}, requests), one_by_one);
  expect_same(run({.kernels = Kernels::kReference}, Precision::kFp32, {.slots = 3, .prompt_rows = 32}, requests),
              one_by_one, 2e-3);
}

TEST_F(EngineTest, ANanFailsOnlyItsOwnClip) {
  clips_[0][100] = NAN;  // language detection
  clips_[4][100] = NAN;
  const std::vector<Request> requests = {requests_[0], requests_[2], requests_[4],
                                         requests_[5], requests_[6], requests_[7]};
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    for (const Precision precision : kCpuPrecisions) {
      SCOPED_TRACE(c10::str(name(precision), " ", static_cast<int>(kernels)));
      const auto results = run({.kernels = kernels}, precision, {.slots = 2}, requests);
      for (size_t i = 0; i < results.size(); ++i) {
        EXPECT_EQ(results[i].failed, i == 0 || i == 2) << i;
        EXPECT_EQ(results[i].tokens.empty(), results[i].failed);
      }
    }
  }
}

TEST_F(EngineTest, ANanDeepInASequenceDoesNotSpoilItsSlot) {
  const auto forced = [&](const std::vector<int32_t>& tokens) {
    return Request{.window = {.samples = clips_[2]}, .prompt = requests_[2].prompt, .forced = tokens};
  };
  const std::vector<Request> requests = {forced({2, 2, 2, 2, 2, 2, 5, 2, 33}), forced({3, 33})};
  const Result clean = run({.kernels = Kernels::kReference}, Precision::kFp32, {.slots = 1}, {requests[1]})[0];
  weights_.tensors.at("model.decoder.embed_tokens.weight")[5].fill_(NAN);
  const auto results = run({.kernels = Kernels::kReference}, Precision::kFp32, {.slots = 1}, requests);
  EXPECT_TRUE(results[0].failed);
  expect_same(results[1], clean, 0);
}

TEST_F(EngineTest, BadRequestsAndOptionsAreRefused) {
  const auto refuses = [&](const Request& request, const char* cause) {
    EXPECT_THAT([&] { run({}, Precision::kFp32, {}, {request}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  };
  const std::vector<float> long_audio(test::toy_config().window_samples() + 1);
  refuses({.window = {.samples = long_audio}, .prompt = {34}}, "longer than");
  refuses({.prompt = {}}, "must start");
  refuses({.prompt = {34, 41}}, "vocabulary");
  refuses({.prompt = {34, kDetectLanguage}, .forced = {33}}, "vocabulary");
  refuses({.prompt = std::vector<int32_t>(kMaxLength, 2)}, "maximum length");
  for (const int64_t length : {4, 81}) {
    EXPECT_THAT([&] { check_options(test::toy_config(), {.max_length = length}); },
                ThrowsMessage<std::runtime_error>(HasSubstr("from 5 to 80")));
  }
}

TEST(Buckets, ArePowersOfTwoAndTheLargest) {
  EXPECT_THAT(buckets(1), ::testing::ElementsAre(1));
  EXPECT_THAT(buckets(8), ::testing::ElementsAre(8, 4, 2, 1));
  EXPECT_THAT(buckets(12), ::testing::ElementsAre(12, 8, 4, 2, 1));
  EXPECT_EQ(bucket_for(3, 12), 4);
  EXPECT_EQ(bucket_for(9, 12), 12);
}

}  // namespace
}  // namespace ws
