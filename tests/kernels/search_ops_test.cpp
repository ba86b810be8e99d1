#include <ATen/CPUGeneratorImpl.h>

#include "kernels/self_check/search_inputs.h"
#include "tests/kernels/op_suite.h"

namespace ws::test {
namespace {

constexpr TokenIds kIds = small_vocabulary(333);
constexpr int kColumns = 12;

// Sequences and rows on one back end.
struct Search {
  Search(Ops& ops, Sequences sequences, int bucket, int depth = 0)
      : ops(ops), sequences(std::move(sequences)), rows(unplanned_rows(ops, bucket, depth)) {}

  void step(const at::Tensor& logits) {
    ops.plan_rows(rows, sequences);
    ops.choose_tokens(sequences, on(ops, logits), rows);
  }

  void ban(BanSet set, int token) const {
    sequences.bans.select(1, set).select(1, token / kBanWordBits).bitwise_or_(1 << token % kBanWordBits);
  }

  at::Tensor integers() const { return at::cat({integers_of(rows), integers_of(sequences)}); }
  Sequence state(int index) const { return *static_cast<const Sequence*>(sequences.state[index].cpu().data_ptr()); }

  // Those that a sequence has chosen itself, from `first` on.
  std::vector<int32_t> tokens(int index, int first) const {
    const at::Tensor row = sequences.tokens[index].cpu();
    return {row.data_ptr<int32_t>() + first, row.data_ptr<int32_t>() + state(index).known};
  }

  Ops& ops;
  Sequences sequences;
  Rows rows;
};

// The first place at which they differ, if any.
std::string differences(const Search& actual, const Search& expected) {
  for (const auto& [ours, theirs] : {std::pair(actual.integers(), expected.integers()),
                                     std::pair(floats_of(actual.sequences), floats_of(expected.sequences))}) {
    const at::Tensor differs = ours.is_floating_point() ? ~ours.isclose(theirs, 1e-5, 1e-5) : ours != theirs;
    if (!differs.any().item<bool>()) continue;
    const auto place = differs.nonzero()[0].item<int64_t>();
    return c10::str(ours[place].item<double>(), " for ", theirs[place].item<double>(), " at ", ours.dtype(), " ",
                    place);
  }
  return {};
}

// One row of logits that are far below these.
at::Tensor logits_with(const std::vector<std::pair<int, float>>& entries) {
  at::Tensor logits = at::full({1, kIds.vocabulary}, -50.0F);
  for (const auto& [token, logit] : entries) logits[0][token] = logit;
  return logits;
}

TEST_P(SearchTest, SearchFollowsItsTwinOverWholeRuns) {
  for (const auto& [slots, beams, bucket, depth] :
       {std::tuple{1, 1, 1, 0}, {10, 1, 10, 0}, {10, 5, 50, 0}, {20, 2, 64, 0}, {8, 3, 24, 1}, {10, 2, 60, 3}}) {
    SCOPED_TRACE(c10::str(slots, " slots of ", beams, ", ", bucket, " rows, depth ", depth));
    const auto make = [&](Ops& ops) {
      return Search(ops, mixed_search(ops, slots, beams, kColumns, kIds, at::detail::createCPUGenerator(3)), bucket,
                    depth);
    };
    Search fused = make(*subject_);
    Search twin = make(reference_);
    for (int step = 0; step <= kColumns; ++step) {
      const at::Tensor logits = at::randn({bucket, kIds.vocabulary}) * 2;
      logits.select(1, kIds.end) += 3;
      fused.step(logits);
      twin.step(logits);
      ASSERT_EQ(differences(fused, twin), "") << "step " << step;
    }
    EXPECT_EQ(fused.rows.count.item<int>(), 0) << "every sequence has ended";
  }
}

TEST_P(SearchTest, PlainSearchFollowsItsTwinThroughTies) {
  const auto make = [&](Ops& ops) {
    return Search(ops, mixed_search(ops, 7, 1, kColumns, kIds, at::detail::createCPUGenerator(4), true), 8);
  };
  Search fused = make(*subject_);
  Search twin = make(reference_);
  twin.rows.plain = true;
  for (int step = 0; step <= kColumns; ++step) {
    const at::Tensor logits = (at::randn({8, kIds.vocabulary}) * 2).round();
    logits.select(1, kIds.end) += 3;
    fused.step(logits);
    twin.step(logits);
    ASSERT_EQ(differences(fused, twin), "") << "step " << step;
  }
}

TEST_P(SearchTest, PlanTakesMoreSequencesThanABlockHasThreads) {
  constexpr int kSlots = 1100;
  for (const auto& [bucket, depth] : {std::pair{kSlots, 0}, {2048, 0}, {4096, 0}, {2 * kSlots, 2}}) {
    expect_twins(0, [&](Ops& ops) {
      Search search(ops, mixed_search(ops, kSlots, 1, kColumns, kIds, at::detail::createCPUGenerator(5)), bucket,
                    depth);
      ops.plan_rows(search.rows, search.sequences);
      return search.integers();
    });
  }
}

TEST_P(SearchTest, ChoiceAndBeamsTakeTheFirstOfEqualsInAWholeVocabulary) {
  constexpr TokenIds kWhole = small_vocabulary(51865);
  const at::Tensor logits = at::randn({3, kWhole.vocabulary});
  for (const auto& [row, token] :
       {std::pair{0, 51864}, {1, 1023}, {1, 1024}, {1, 9215}, {2, 40000}, {2, 50001}, {2, 1025}, {2, 1}, {2, 51864}}) {
    logits[row][token] = 7;
  }
  const Rules beams{.method = Method::kOpenAiBeams, .beams = 4, .finished = 4};
  Search search(*subject_,
                make_search(*subject_, std::vector<Sequence>(3, {0, 1, 1, 4}), {{}, {}, beams}, 4, 4, kWhole), 3);
  search.ban(kBansAtStart, 40000);
  search.step(logits);
  const at::Tensor live = at::tensor({0, 4, 8, 9, 10, 11});
  EXPECT_TRUE(search.sequences.tokens.cpu().select(1, 1).index_select(0, live).equal(
      at::tensor({51864, 1023, 1, 1025, 50001, 51864})));
  logits.select(1, 40000).fill_(-INFINITY);
  expect_close(search.sequences.log_probs.cpu().select(1, 1).slice(0, 0, 9, 4),
               logits.to(at::kDouble).log_softmax(1).amax(1), 1e-5);
}

TEST_P(SearchTest, ChoiceObeysEachBanInItsPlace) {
  const int language = kIds.end + 2;
  Search search(*subject_, make_search(*subject_, {{0, 1, 4, 9}}, {{.language_index = 1, .min_length = 6}}, 1, 9, kIds),
                4);
  for (const int token : {10, kIds.end, 20, 30}) search.ban(kBansAsLanguage, token);
  for (const int token : {10, 20}) search.ban(kBansAtStart, token);
  search.ban(kBansInText, 10);
  const at::Tensor logits = logits_with({{10, 9}, {kIds.end, 8}, {20, 7}, {30, 6}, {language, 1}});
  for (int step = 0; step < 5; ++step) search.step(logits.repeat({4, 1}));
  EXPECT_EQ(search.tokens(0, 1), (std::vector{language, 0, 0, 30, 20, kIds.end}));
  EXPECT_EQ(search.state(0).pending(), 0);
}

TEST_P(SearchTest, TimestampsComeFirstInPairsAndRise) {
  const int t = kIds.first_timestamp;
  Search search(*subject_,
                make_search(*subject_, {{0, 1, 1, 9}}, {{.timestamps = 1, .initial_timestamps = 3}}, 1, 9, kIds), 1);
  search.step(logits_with({{5, 9}, {t + 3, 8}, {t + 2, 1}}));                 // not text, and not too late
  search.step(logits_with({{t + 9, 9}, {5, 1}}));                             // text
  search.step(logits_with({{t + 2, 9}, {6, 2}, {t + 3, 1}}));                 // a segment is not empty
  search.step(logits_with({{7, 2}, {t + 4, 1.5F}, {t + 5, 1.6F}}));           // together they are likelier
  search.step(logits_with({{7, 9}, {t + 4, 8}, {t + 5, 2}, {kIds.end, 1}}));  // the next may start at once
  search.step(logits_with({{t + 6, 9}, {kIds.end, 1}}));
  EXPECT_EQ(search.tokens(0, 1), (std::vector{t + 2, 5, 6, t + 5, t + 5, kIds.end}));
}

TEST_P(SearchTest, DrawsAreQuantilesOfTheTemperedDistribution) {
  const Rules rules{.method = Method::kSampling, .beams = 8, .inverse_temperature = 2};
  Search search(*subject_, make_search(*subject_, {{0, 1, 1, 3}}, {rules}, 8, 3, kIds), 1);
  search.sequences.draws.select(1, 1).copy_(at::tensor({1e-7F, 0.24F, 0.26F, 0.74F, 0.76F, 0.9999999F, 0.5F, 0.1F}));
  search.ban(kBansAtStart, 100);
  const float half = std::log(2.0F) / 2;
  search.step(logits_with({{3, 0}, {100, 9}, {166, half}, {332, 0}}));
  EXPECT_TRUE(search.sequences.tokens.cpu().select(1, 1).equal(at::tensor({3, 3, 166, 166, 332, 332, 166, 3})));
  EXPECT_NEAR(search.state(0).log_prob, -std::log(2 + std::exp(half)), 1e-5) << "at temperature 1";
}

TEST_P(SearchTest, ALoopEndsItsSequenceThoughItsTimestampsRise) {
  constexpr int kLength = 70;
  // The period, and how many tokens it takes to be a loop.
  for (const auto& [period, needed] : {std::pair{1, 48}, {5, 48}, {15, 60}}) {
    for (const int run : {needed - 1, needed}) {
      for (Ops* ops : std::vector<Ops*>{subject_.get(), &reference_}) {
        const int known = 3 + run;
        Search search(*ops, make_search(*ops, {{known - 1, known, 1, kLength}}, {{.stop_loops = 1}}, 1, kLength, kIds),
                      1);
        const at::Tensor place = at::arange(kLength);
        const at::Tensor tokens =
            at::where(place % period == 0, kIds.first_timestamp + place.floor_divide(5), place % period);
        search.sequences.tokens.copy_(tokens.masked_fill(place < 3, 99));
        search.step(logits_with({{5, 0}}));
        EXPECT_EQ(search.state(0).looped != 0, run == needed) << period;
        EXPECT_EQ(search.state(0).pending() == 0, run == needed) << period;
      }
    }
  }
}

TEST_P(SearchTest, ForcedRowsKeepTheirLogits) {
  const Rules rules{.forced_end = 4, .among_text = 1};
  Search search(*subject_, make_search(*subject_, {{0, 4, 2, 4, 0, 1}}, {rules}, 1, 4, kIds), 3);
  search.sequences.tokens.copy_(at::tensor({1, 2, 7, kIds.end}));
  search.ban(kBansAtStart, 7);
  const at::Tensor logits = at::randn({3, kIds.vocabulary});
  const at::Tensor given = on(*subject_, logits);
  subject_->plan_rows(search.rows, search.sequences);
  subject_->choose_tokens(search.sequences, given, search.rows);
  EXPECT_TRUE(given.cpu().equal(logits));
  EXPECT_NEAR(search.state(0).no_speech_prob, logits[0].softmax(0)[kIds.no_speech].item<float>(), 1e-7);
  expect_close(search.sequences.log_probs[0].slice(0, 2),
               at::stack({logits[1].slice(0, 0, kIds.end).log_softmax(0)[7], logits[2].log_softmax(0)[kIds.end]}),
               1e-6);
}

TEST_P(SearchTest, LogitsThatAreNotFiniteEndTheRequest) {
  const at::Tensor logits = at::randn({4, kIds.vocabulary});
  logits[0][200] = NAN;
  logits[1][332] = INFINITY;
  logits[2].fill_(NAN);
  logits.select(1, kIds.end).fill_(-30);
  for (const Method method : {Method::kGreedy, Method::kSampling, Method::kOpenAiBeams, Method::kTransformersBeams}) {
    const int beams = method == Method::kGreedy ? 1 : 2;
    const std::vector<Rules> rules(4, {.method = method, .beams = beams, .finished = 2});
    for (Ops* ops : std::vector<Ops*>{subject_.get(), &reference_}) {
      Search search(*ops,
                    make_search(*ops, std::vector<Sequence>(4, {0, 1, 1, kColumns}), rules, beams, kColumns, kIds), 4);
      search.sequences.draws.fill_(0.5);
      search.step(logits);
      for (int i = 0; i < 4 * beams; ++i) {
        SCOPED_TRACE(c10::str(ops->name(), ", method ", static_cast<int>(method), ", sequence ", i));
        EXPECT_EQ(search.state(i).pending(), i < 3 * beams ? 0 : 1);
        EXPECT_EQ(std::isnan(search.state(i).log_prob), i < 3 * beams);
      }
    }
  }
}

}  // namespace
}  // namespace ws::test
