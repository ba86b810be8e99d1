#include "tests/kernels/op_suite.h"

namespace ws::test {
namespace {

TEST_P(OpTest, EncoderAttentionMatchesItsTwinOnPackedClips) {
  const std::vector<int32_t> frames = {31, 1, 0, 32, 33, 130};
  const at::Tensor qkv = at::randn({227, 3 * kWidth}).to(activation());
  const at::Tensor bias = at::randint(4, {227}).to(at::kFloat);
  expect_twins(float_tolerance(), [&](Ops& ops) {
    at::Tensor out = poisoned(ops, {227, kWidth}, activation());
    ops.encoder_attention(out, on(ops, qkv), packed_clips(ops, frames, bias));
    return out;
  });
}

// Sharp scores, over more keys than one block holds.
TEST_P(OpTest, EncoderAttentionMatchesTheDefinitionOnWholeWindows) {
  constexpr int kFrames = 577;
  const at::Tensor qkv = (at::randn({kFrames, 3 * kHeadSize}) * 2).to(activation());
  const at::Tensor out = poisoned(*subject_, {kFrames, kHeadSize}, activation());
  subject_->encoder_attention(out, on(*subject_, qkv), packed_clips(*subject_, {kFrames}, at::zeros({kFrames}), true));
  const auto parts = qkv.to(at::kDouble).chunk(3, 1);
  expect_close(out.cpu(), (parts[0].mm(parts[1].t()) / 8).softmax(1).mm(parts[2]), 4 * float_tolerance());
}

TEST_P(OpTest, EncoderAttentionKeepsANanInItsOwnClip) {
  const at::Tensor qkv = at::randn({96, 3 * kWidth}).to(activation());
  qkv.narrow(0, 31, 32).fill_(NAN);
  const at::Tensor out = on(*subject_, at::zeros({96, kWidth}, activation()));
  subject_->encoder_attention(out, on(*subject_, qkv), packed_clips(*subject_, {31, 32, 33}, at::zeros({96})));
  EXPECT_TRUE(out.cpu().isnan().equal(qkv.narrow(1, 0, kWidth).isnan()));
}

TEST_P(OpTest, SelfAttentionMatchesItsTwinAndWritesOnlyLiveRows) {
  constexpr int kLength = 70;
  struct Layout {
    std::vector<int32_t> slots, positions;
    int depth;
  };
  for (const Layout& layout : {Layout{{4, 0, 0, 0, 1, 2, 3, -1}, {0, 30, 31, 32, kLength - 1, 63, 64, 0}, 0},
                               Layout{{0, 0, -1, -1, 2, -1}, {0, 1, 0, 0, 33, 0}, 2}, Layout{{-1, 1}, {0, 5}, 1}}) {
    SCOPED_TRACE(layout.depth);
    const at::Tensor qkv = at::randn({std::ssize(layout.slots), 3 * kWidth}).to(activation());
    const at::Tensor entries = at::randn({2, 5, kHeads, kLength, kHeadSize}).to(activation());
    std::vector<at::Tensor> caches;
    expect_twins(float_tolerance(), [&](Ops& ops) {
      const at::Tensor& cache = caches.emplace_back(on(ops, entries));
      const at::Tensor out = poisoned(ops, {qkv.size(0), kWidth}, activation());
      const Rows rows = make_rows(ops, layout.slots, layout.positions, layout.depth);
      ops.self_attention(out, on(ops, qkv), {cache[0], cache[1]}, rows);
      return out.index({rows.slot >= 0});
    });
    EXPECT_TRUE(caches[0].cpu().equal(caches[1]));
  }
}

// A long prompt in one step, after another sequence's row, over a cache whose later entries are stale.
TEST_P(OpTest, SelfAttentionTakesManyRowsOfOneSequence) {
  constexpr int kRows = 41;
  std::vector<int32_t> slots = {1};
  std::vector<int32_t> positions = {447};
  for (int row = 1; row < kRows; ++row) {
    slots.push_back(0);
    positions.push_back(row + 2);
  }
  const at::Tensor qkv = at::randn({kRows, 3 * kHeadSize}).to(activation());
  const at::Tensor entries = at::randn({2, 2, 1, 448, kHeadSize}).to(activation());
  expect_twins(float_tolerance(), [&](Ops& ops) {
    const at::Tensor cache = on(ops, entries);
    at::Tensor out = poisoned(ops, {kRows, kHeadSize}, activation());
    ops.self_attention(out, on(ops, qkv), {cache[0], cache[1]}, make_rows(ops, slots, positions));
    return out;
  });
}

// Three beams of one audio slot against a lone sequence that holds a copy of each one's past.
TEST_P(OpTest, SelfAttentionFindsEachEntryThroughTheOrigins) {
  constexpr int kLength = 131;
  const at::Tensor qkv = at::randn({3, 3 * kWidth}).to(activation());
  const at::Tensor entries = at::randn({2, 3, kHeads, kLength, kHeadSize}).to(activation());
  const at::Tensor origins = at::randint(3, {3, kLength + 1});
  origins.select(1, kLength - 1).copy_(at::arange(3));
  const at::Tensor copies =
      entries.gather(1, origins.slice(1, 0, kLength).view({1, 3, 1, kLength, 1}).expand_as(entries));
  const auto attend = [&](Ops& ops, const at::Tensor& from, const at::Tensor& table) {
    const at::Tensor cache = on(ops, from);
    Rows rows = make_rows(ops, {0, 1, 2}, std::vector<int32_t>(3, kLength - 1));
    rows.audio.zero_();
    if (table.defined()) rows.origins = on(ops, table.to(at::kInt));
    const at::Tensor out = poisoned(ops, {3, kWidth}, activation());
    ops.self_attention(out, on(ops, qkv), {cache[0], cache[1]}, rows);
    return out.cpu();
  };
  for (Ops* ops : std::vector<Ops*>{subject_.get(), &reference_}) {
    EXPECT_TRUE(attend(*ops, entries, origins).equal(attend(*ops, copies, {}))) << ops->name();
  }
}

TEST_P(OpTest, SelfAttentionNeverReadsTheMaskedTail) {
  const at::Tensor cache = poisoned(*subject_, {2, 1, kHeads, 40, kHeadSize}, activation());
  cache.narrow(3, 0, 7).fill_(1);
  const at::Tensor out = poisoned(*subject_, {1, kWidth}, activation());
  subject_->self_attention(out, on(*subject_, at::ones({1, 3 * kWidth}, activation())), {cache[0], cache[1]},
                           make_rows(*subject_, {0}, {7}));
  expect_close(out.cpu(), at::ones({1, kWidth}), float_tolerance());
}

TEST_P(OpTest, CrossAttentionMatchesItsTwinThroughShuffledPages) {
  const std::vector<int32_t> frames = {31, 192, 1, 64, 65, 0};
  const at::Tensor kv = at::randn({353, 2 * kWidth}).to(activation());
  const at::Tensor stale = at::randn({6 * 192, 2 * kWidth}).to(activation()) * 50;
  const at::Tensor bias = at::randint(4, {353}).to(at::kFloat);
  const at::Tensor pages = at::randperm(18).view({6, 3});
  const std::vector<int32_t> slots = {4, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 2, 3, 5, -1};
  const at::Tensor q = at::randn({std::ssize(slots), kWidth}).to(activation());
  expect_twins(cross_tolerance(), [&](Ops& ops) {
    const CrossKv pool = make_pool(ops, pages, cross_dtype());
    // Slots first hold longer clips. The last keeps its own, since a padding clip writes nothing.
    ops.store_cross(pool, on(ops, stale.index_fill(0, at::arange(5 * 192, 6 * 192), 1)),
                    packed_clips(ops, std::vector<int32_t>(6, 192), at::zeros({6 * 192}), true));
    ops.store_cross(pool, on(ops, kv), packed_clips(ops, frames, bias));
    const at::Tensor out = poisoned(ops, q.sizes(), activation());
    const Rows rows = make_rows(ops, slots, std::vector<int32_t>(slots.size()));
    ops.cross_attention(out, on(ops, q), pool, rows);
    return out.index({rows.slot >= 0});
  });
}

TEST_P(OpTest, CrossAttentionMatchesTheDefinitionOnAFullWindow) {
  constexpr int kFrames = 1500;
  const at::Tensor kv = at::randn({kFrames, 2 * kWidth}).to(activation());
  const at::Tensor q = at::randn({2, kWidth}).to(activation());
  const auto heads = [](const at::Tensor& x) {
    return x.to(at::kDouble).reshape({-1, kHeads, kHeadSize}).transpose(0, 1);
  };
  const auto parts = kv.chunk(2, 1);
  const at::Tensor expected =
      (heads(q).bmm(heads(parts[0]).mT()) / 8).softmax(2).bmm(heads(parts[1])).transpose(0, 1).flatten(1);
  const auto [fused, reference] = both([&](Ops& ops) {
    const CrossKv pool = make_pool(ops, at::arange(48).view({2, 24}), cross_dtype());
    ops.store_cross(pool, on(ops, kv), packed_clips(ops, {kFrames}, at::zeros({kFrames}), true));
    at::Tensor out = poisoned(ops, q.sizes(), activation());
    ops.cross_attention(out, on(ops, q), pool, make_rows(ops, {0, 0}, {0, 1}, 2));
    return out;
  });
  for (const at::Tensor& out : {fused, reference}) {
    expect_close(out, expected, is_quantized(precision()) ? 1.5e-2 : float_tolerance());
  }
}

// A GPU shares the keys of few rows among blocks, which must leave nothing behind for the next replay.
TEST_P(OpTest, CrossAttentionReplaysWithOtherLengthsAndQueries) {
  const at::Tensor pages = at::randperm(10).view({2, 5});
  const CrossKv pool = make_pool(*subject_, pages, cross_dtype());
  const CrossKv twin_pool = make_pool(reference_, pages, cross_dtype());
  const at::Tensor q = poisoned(*subject_, {3, kWidth}, activation());
  const at::Tensor out = poisoned(*subject_, {3, kWidth}, activation());
  const Rows rows = make_rows(*subject_, {1, 0, 0}, {0, 0, 1});
  const auto graph = capture([&] { subject_->cross_attention(out, q, pool, rows); });
  for (const std::vector<int32_t>& frames : {std::vector{320, 257}, {32, 33}, {129, 1}}) {
    const at::Tensor kv = at::randn({frames[0] + frames[1], 2 * kWidth}).to(activation());
    const at::Tensor bias = at::rand({kv.size(0)});
    subject_->store_cross(pool, on(*subject_, kv), packed_clips(*subject_, frames, bias));
    reference_.store_cross(twin_pool, kv, packed_clips(reference_, frames, bias));
    q.copy_(at::randn(q.sizes()));
    graph->replay();
    const at::Tensor expected = at::empty(q.sizes(), activation());
    reference_.cross_attention(expected, q.cpu(), twin_pool, make_rows(reference_, {1, 0, 0}, {0, 0, 1}));
    expect_close(out.cpu(), expected, cross_tolerance());
  }
}

TEST_P(OpTest, CrossAttentionShowsANanOfItsClipButNotOfTheSlotsLastOne) {
  const CrossKv pool = make_pool(*subject_, at::arange(3).view({3, 1}), cross_dtype());
  const auto store = [&](const at::Tensor& kv, int frames) {
    subject_->store_cross(pool, on(*subject_, kv),
                          packed_clips(*subject_, {frames, frames, frames}, at::zeros({3 * frames})));
  };
  store(at::full({3 * kPageFrames, 2 * kWidth}, NAN, activation()), kPageFrames);
  const at::Tensor kv = at::randn({3 * 35, 2 * kWidth}).to(activation());
  kv[35 + 34][5] = NAN;          // in a key of the second clip
  kv[70 + 2][kWidth + 5] = NAN;  // in a value of the third
  store(kv, 35);
  const at::Tensor out = poisoned(*subject_, {3, kWidth}, activation());
  subject_->cross_attention(out, on(*subject_, at::randn({3, kWidth}).to(activation())), pool,
                            make_rows(*subject_, {0, 1, 2}, {0, 0, 0}));
  EXPECT_TRUE(out.cpu().isnan().any(1).equal(at::tensor({0, 1, 1}).to(at::kBool)));
}

}  // namespace
}  // namespace ws::test
