// What requests can ask of the search, on the toy model. oracle_test.cpp has the comparison with other programs.
#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "kernels/backend.h"
#include "tests/engine/same_results.h"
#include "tests/support/toy_whisper.h"

namespace ws::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::ThrowsMessage;

constexpr int32_t kEnd = 33;
constexpr int64_t kMaxLength = 80;

// An engine with all that it needs.
struct Rig {
  explicit Rig(EngineOptions options = {.slots = 2}, const BackendOptions& backend_options = {},
               Precision precision = Precision::kFp32, ToyWeights weights = ToyWeights(timed_toy_config()))
      : backend(backend_options), model(weights.model(*backend.ops, precision)), engine(model, completed(options)) {}

  static EngineOptions completed(EngineOptions options) {
    options.max_length = kMaxLength;
    options.beams = kToyBeams;
    return options;
  }

  Result run(const Request& request) {
    engine.admit(request);
    std::vector<Result> results;
    while (!engine.idle()) results = engine.step();
    return results.at(0);
  }

  std::vector<Result> run(const std::vector<Request>& requests) { return run_all(engine, requests); }

  Backend backend;
  Whisper model;
  Engine engine;
};

class SearchTest : public ::testing::Test {
 protected:
  Request request_with(const Decoding& decoding, size_t clip = 0) const {
    return {.window = {.samples = clips_[clip]}, .prompt = {34, 36, 39}, .decoding = decoding};
  }

  std::vector<std::vector<float>> clips_ = toy_clips(24);
  std::vector<Request> requests_ = toy_requests(clips_);
};

TEST_F(SearchTest, MixedRequestsGiveTheBitsThatEachGivesAloneWithNoCapture) {
  for (const Precision precision : {Precision::kFp32, Precision::kBf16, Precision::kInt8}) {
    SCOPED_TRACE(name(precision));
    Rig lone({.slots = 1, .graphs = false, .prompt_rows = 1}, {}, precision);
    const std::vector<Result> alone = lone.run(requests_);
    for (const int64_t slots : {3, 24}) {
      Rig rig({.slots = slots, .encoder_clips = 2}, {.threads = 3}, precision);
      const int64_t captures = rig.engine.graph_stats().captures;
      expect_same(rig.run(requests_), alone);
      EXPECT_EQ(rig.engine.graph_stats().captures, captures);
    }
  }
}

TEST_F(SearchTest, EveryCombinationOfSwitchesAgrees) {
  const std::vector<Result> expected = Rig().run(requests_);
  for (int bits = 0; bits < 8; ++bits) {
    SCOPED_TRACE(bits);
    Rig rig(
        {.slots = 4, .cache = (bits & 1) != 0 ? CacheKind::kDynamic : CacheKind::kStatic, .graphs = (bits & 2) != 0},
        {.kernels = (bits & 4) != 0 ? Kernels::kReference : Kernels::kFused});
    expect_same(rig.run(requests_), expected, 2e-3);
  }
}

// Without bans or a penalty, a beam's log-probabilities are those of its tokens fed to a fresh sequence. That holds
// only if every reordering of the beams kept their past together.
TEST_F(SearchTest, EveryHypothesisScoresAsItsTokensForced) {
  Rig rig;
  std::set<std::vector<int32_t>> distinct;
  int ended = 0;
  for (size_t clip = 0; clip < 9; ++clip) {
    Request request = request_with({.suppressed = std::vector<int32_t>{},
                                    .suppress_blank = false,
                                    .temperature = clip % 3 == 0 ? 1.0F : 0,
                                    .beams = kToyBeams,
                                    .dialect = clip % 3 == 1 ? Dialect::kOpenAi : Dialect::kTransformers,
                                    .hypotheses = kToyBeams},
                                   clip);
    const Result result = rig.run(request);
    std::vector<Hypothesis> all = result.runners_up;
    all.insert(all.begin(), result);
    EXPECT_TRUE(std::ranges::is_sorted(all, std::greater(), &Hypothesis::score));
    for (const Hypothesis& hypothesis : all) {
      request.forced = hypothesis.tokens;
      if (!hypothesis.hit_limit) request.forced.push_back(kEnd);
      EXPECT_EQ(rig.run(request).log_probs, hypothesis.log_probs);
      distinct.insert(hypothesis.tokens);
      ended += hypothesis.hit_limit ? 0 : 1;
    }
  }
  EXPECT_GE(distinct.size(), 24);
  EXPECT_GE(ended, 3);
}

TEST_F(SearchTest, DrawsDependOnEachPartOfTheKey) {
  Rig rig;
  const auto sample = [&](const DrawKey& key, int32_t beams = 1) {
    return rig.run(request_with(
        {.min_length = 30, .max_length = 30, .temperature = 1, .key = key, .beams = beams, .hypotheses = beams}));
  };
  const std::set<std::vector<int32_t>> texts = {sample({}).tokens,
                                                sample({.seed = 1}).tokens,
                                                sample({.seed = uint64_t{1} << 32}).tokens,
                                                sample({.window = 1}).tokens,
                                                sample({.attempt = 1}).tokens,
                                                sample({}).tokens};
  EXPECT_EQ(texts.size(), 5);
  const Result two = sample({}, 2);
  EXPECT_EQ(texts.count(two.tokens) + texts.count(two.runners_up.at(0).tokens), 1)
      << "the first beam draws as if alone";
}

TEST_F(SearchTest, LengthsAreObeyedUpToTheLastPosition) {
  Rig rig;
  for (const int32_t beams : {1, kToyBeams}) {
    for (const int64_t length : {int64_t{4}, int64_t{31}, kMaxLength + 1}) {
      const Result result = rig.run(request_with({.min_length = length, .max_length = length, .beams = beams}));
      EXPECT_EQ(result.tokens.size(), length - 3);
      EXPECT_TRUE(result.hit_limit && !result.looped);
    }
  }
}

TEST_F(SearchTest, ALongPromptTakesOneStepInOneSlot) {
  Rig rig({.slots = 1});
  Request request = request_with({.max_length = kMaxLength + 1});
  request.prompt.insert(request.prompt.begin(), kMaxLength - 3, 5);
  request.no_speech = true;
  rig.engine.admit(request);
  const std::vector<Result> results = rig.engine.step();
  ASSERT_EQ(results.size(), 1);
  expect_same(results[0], Rig({.slots = 1, .prompt_rows = 1}).run(request));
}

TEST_F(SearchTest, ALoopIsStoppedAndFlagged) {
  std::vector<int32_t> all_but_one(timed_toy_config().vocabulary);
  std::iota(all_but_one.begin(), all_but_one.end(), 0);
  std::erase(all_but_one, 7);
  Rig rig;
  for (const Decoding& way :
       {Decoding{}, {.beams = 2}, {.beams = 2, .dialect = Dialect::kTransformers}, {.temperature = 1, .beams = 2}}) {
    for (const bool stops : {false, true}) {
      Request request = request_with(way);
      request.decoding.suppressed = all_but_one;
      request.decoding.stop_loops = stops;
      const Result result = rig.run(request);
      EXPECT_EQ(result.tokens, std::vector<int32_t>(stops ? kLoopTokens + 1 : kMaxLength - 3, 7));
      EXPECT_EQ(result.looped, stops);
    }
  }
}

TEST_F(SearchTest, DetectionKeepsToItsListAndCanStandAlone) {
  Rig rig;
  Request request{.window = {.samples = clips_[0]}, .prompt = {34, kDetectLanguage}, .decoding = {.max_length = 2}};
  Result free = rig.run(request);
  EXPECT_TRUE(free.tokens.empty() && !free.failed && !free.hit_limit);
  ASSERT_EQ(free.language_probs.size(), 3);
  std::ranges::sort(free.language_probs, std::greater(), [](const auto& entry) { return entry.second; });
  const auto [best, second, third] = std::tie(free.language_probs[0], free.language_probs[1], free.language_probs[2]);
  EXPECT_THAT(free.prompt, ElementsAre(34, best.first));

  request.decoding.languages = {second.first, third.first};
  const Result limited = rig.run(request);
  EXPECT_THAT(limited.prompt, ElementsAre(34, second.first));
  EXPECT_THAT(
      limited.language_probs,
      ::testing::UnorderedElementsAre(
          ::testing::Pair(second.first, ::testing::FloatNear(second.second / (second.second + third.second), 1e-5)),
          Key(third.first)));
}

TEST_F(SearchTest, AKeptWindowServesLaterRequestsWhileOthersComeAndGo) {
  const std::vector<Result> alone = Rig().run(requests_);
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    Rig rig({.slots = 2}, {.kernels = kernels});
    Request request = requests_[0];
    request.keep = true;
    const KeptWindow kept = rig.run(request).kept.value();
    expect_same(run_all(rig.engine, {requests_[2], requests_[3]})[1], alone[3], 2e-3);

    request = requests_[1];
    request.window = requests_[0].window;
    const Result fresh = rig.run(request);
    request.window = {};
    request.kept = kept;
    rig.engine.admit(requests_[2]);
    ASSERT_FALSE(rig.engine.has_room());
    ASSERT_TRUE(rig.engine.cancel(requests_[2].id));
    const Result again = rig.run(request);
    expect_same(again, fresh, 2e-3);
    EXPECT_FALSE(again.kept);
    EXPECT_THROW(rig.engine.admit(request), std::logic_error);
  }
}

TEST_F(SearchTest, CancellingFreesTheSlotAndDisturbsNoOther) {
  const std::vector<Result> alone = Rig().run(requests_);
  for (const int steps : {0, 1, 3}) {
    Rig rig({.slots = 2, .encoder_clips = 4});
    for (const int64_t id : {1, 3}) {
      requests_[id].id = id;
      rig.engine.admit(requests_[id]);
    }
    for (int step = 0; step < steps; ++step) ASSERT_TRUE(rig.engine.step().empty());
    EXPECT_TRUE(rig.engine.cancel(1));
    EXPECT_FALSE(rig.engine.cancel(1));
    requests_[4].id = 4;
    rig.engine.admit(requests_[4]);
    std::set<int64_t> ids;
    drive(
        rig.engine, [] { return std::nullopt; },
        [&](const Result& result) {
          ids.insert(result.id);
          expect_same(result, alone[result.id]);
        });
    EXPECT_THAT(ids, ElementsAre(3, 4));
  }
}

TEST_F(SearchTest, ANanFailsItsOwnBeamsAndKeepsNoWindow) {
  const std::vector<Result> alone = Rig().run(requests_);
  std::vector<Request> requests(requests_.begin(), requests_.begin() + 16);
  std::vector<float> broken(1000, NAN);
  for (size_t i = 0; i < 8; ++i) {
    requests[i].window.samples = broken;
    requests[i].keep = true;
  }
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    const auto results = Rig({.slots = 3}, {.kernels = kernels}).run(requests);
    for (size_t i = 0; i < 8; ++i) EXPECT_TRUE(results[i].failed && !results[i].kept) << i;
    for (size_t i = 8; i < 16; ++i) expect_same(results[i], alone[i], 2e-3);
  }
}

TEST_F(SearchTest, AnAlignmentIsTheSameInCompany) {
  Request request = request_with({}, 3);
  request.forced = {5, 6, 7, 8, kEnd};
  const Result unaligned = Rig().run(request);
  request.aligned_frames = 70;
  const Result lone = Rig({.slots = 1, .alignment = true}).run(request);
  expect_same(lone, unaligned);
  ASSERT_EQ(lone.alignment.scores(2).size(), 8 * 70);
  requests_[5] = request;
  for (const Kernels kernels : {Kernels::kFused, Kernels::kReference}) {
    Rig rig({.slots = 4, .prompt_rows = 3, .encoder_clips = 3, .alignment = true}, {.kernels = kernels});
    const Alignment alignment = rig.run(requests_)[5].alignment;
    for (int64_t head = 0; head < 3; ++head) {
      EXPECT_THAT(alignment.scores(head),
                  ::testing::Pointwise(::testing::FloatNear(2e-3), lone.alignment.scores(head)));
    }
  }
}

TEST_F(SearchTest, AKeptWindowIsAlignedOnlyIfThatWasForeseen) {
  Request first = request_with({}, 3);
  Request aligning = first;
  aligning.forced = {5, 6, 7, 8, kEnd};
  aligning.aligned_frames = 70;
  const Alignment direct = Rig({.slots = 1, .alignment = true}).run(aligning).alignment;

  Rig rig({.slots = 2, .alignment = true});
  first.keep = true;
  aligning.kept = rig.run(first).kept;
  EXPECT_THROW(rig.engine.admit(aligning), std::invalid_argument);
  first.aligns_later = true;
  aligning.kept = rig.run(first).kept;
  EXPECT_EQ(rig.run(aligning).alignment.scores(1), direct.scores(1));
}

TEST_F(SearchTest, BadOptionsAreRefusedAndChangeNothing) {
  Rig rig({.slots = 1});
  const std::pair<Decoding, const char*> cases[] = {
      {{.beams = kToyBeams + 1}, "beams or samples must be from 1 to 3"},
      {{.beams = 2, .hypotheses = 3}, "number of hypotheses"},
      {{.beams = 2, .patience = 0.1}, "patience"},
      {{.beams = 2, .patience = NAN}, "patience"},
      {{.temperature = -1}, "temperature"},
      {{.repetition_penalty = 0}, "repetition penalty"},
      {{.length_penalty = NAN}, "length penalty"},
      {{.min_length = -1}, "minimum length"},
      {{.max_length = kMaxLength + 2}, "at most 81"},
      {{.max_length = 2}, "do not fit"},
      {{.suppressed = std::vector<int32_t>{65}}, "suppressed token 65"},
      {{.languages = {5}}, "languages"},
      {{.max_initial_timestamp = -1}, "initial timestamp"},
  };
  for (const auto& [decoding, cause] : cases) {
    EXPECT_THAT([&] { rig.engine.admit(request_with(decoding)); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  }
  EXPECT_THROW(rig.engine.admit({.prompt = {5}, .no_speech = true}), std::invalid_argument);
  EXPECT_THROW(rig.engine.admit({.prompt = {34}, .forced = {5}, .aligned_frames = 3}), std::invalid_argument);
  EXPECT_TRUE(rig.engine.idle() && rig.engine.has_room());
}

}  // namespace
}  // namespace ws::test
