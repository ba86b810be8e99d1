// The choice among beams as tensor expressions: an independent statement of kernels/search/beams.h.
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include "kernels/reference/search_fields.h"

namespace ws::reference {
namespace {

// The largest along the second dimension first, and the earlier of equals.
at::Tensor order_of(const at::Tensor& values) { return values.argsort(/*stable=*/true, 1, /*descending=*/true); }

// structs [slots, any, fields] in the order [slots, count].
at::Tensor reordered(const at::Tensor& structs, const at::Tensor& order) {
  return structs.gather(1, order.unsqueeze(2).expand({-1, -1, structs.size(2)}));
}

}  // namespace

// Tensors are [slots, 1], [slots, beams] or [slots, candidates of all beams].
void advance_beams(const Sequences& all) {
  const int64_t beams = all.beams();
  const int64_t slots = all.rules.size(0);
  const int64_t columns = all.tokens.size(1);
  const SequenceFields old{all.state.view({slots, beams, -1}).clone()};
  const SequenceFields trunk{old.all.narrow(1, 0, 1)};
  const RuleFields rules{all.rules.unsqueeze(1)};
  const at::Tensor beam = iota(beams, all.state);
  const at::Tensor first = iota(slots, all.state).unsqueeze(1) * beams;
  const at::Tensor live = (old.position == old.known) & (old.known < old.limit);
  const at::Tensor due = live.narrow(1, 0, 1);
  const at::Tensor index = trunk.known.to(at::kLong);
  const at::Tensor samples = rules.uses(Method::kSampling);
  const at::Tensor transformers = rules.uses(Method::kTransformersBeams);
  const at::Tensor length = (index + 1 - trunk.prompt_length).to(at::kFloat);
  const auto merit = [&](const at::Tensor& sum) {
    return at::where(transformers, sum / length.pow(rules.length_penalty), -length);
  };

  const at::Tensor offered = (live.unsqueeze(2) & (iota(beams + 1, beam) <= rules.beams.unsqueeze(2))).flatten(1);
  const at::Tensor candidates = all.candidates.view({slots, beams * (beams + 1), -1});
  const at::Tensor own_sums =
      old.log_prob.repeat_interleave(beams + 1, 1) + float_field(candidates, offsetof(Candidate, log_prob));
  const at::Tensor failed = ~samples & (own_sums.isnan() & offered).any(1, true);
  const at::Tensor unordered = own_sums.masked_fill(~offered | failed, kMinusInfinity);
  const at::Tensor rank = iota(unordered.size(1), beam);
  const at::Tensor order = at::where(samples, rank, order_of(unordered));
  const at::Tensor sums = unordered.gather(1, order);
  const at::Tensor ranked = reordered(candidates, order);
  const at::Tensor parents = order.floor_divide(beams + 1);

  const at::Tensor exists = sums > kMinusInfinity;
  const at::Tensor ends =
      (int_field(ranked, offsetof(Candidate, token)) == all.ids.end) | (transformers & (index + 1 == trunk.limit));
  const at::Tensor runs = (samples | (exists & ~ends)).to(at::kLong);
  const at::Tensor reached = at::where(transformers, rank, runs.cumsum(1) - runs) < rules.beams;
  const at::Tensor merits = at::where(due & ~samples & exists & ends & reached, merit(sums), kMinusInfinity);
  const at::Tensor heads =
      at::stack({merits.view(at::kInt), (first + parents).to(at::kInt), trunk.known.expand_as(merits)}, 2);
  const at::Tensor entries = at::cat({all.finished, at::cat({heads, ranked}, 2)}, 1);
  const at::Tensor listed = iota(kMaxFinished, beam) < rules.finished;  // later entries are an earlier request's
  const at::Tensor earlier = at::where(listed, float_field(all.finished, offsetof(Finished, merit)), kMinusInfinity);
  const at::Tensor by_merit = order_of(at::cat({earlier, merits}, 1)).narrow(1, 0, kMaxFinished);
  all.finished.copy_(at::where((due & listed).unsqueeze(2), reordered(entries, by_merit), all.finished));

  const at::Tensor picks = order_of(runs).narrow(1, 0, beams);
  const at::Tensor filled = runs.gather(1, picks) != 0;
  const at::Tensor parent = parents.gather(1, picks) * filled;
  const at::Tensor chosen = reordered(ranked, picks);
  const at::Tensor token = at::where(filled, int_field(chosen, offsetof(Candidate, token)), all.ids.end);
  const at::Tensor log_prob =
      at::where(filled, float_field(chosen, offsetof(Candidate, log_prob)), kMinusInfinity).masked_fill(failed, NAN);
  const at::Tensor worst =
      float_field(all.finished, offsetof(Finished, merit)).gather(1, (rules.finished - 1).clamp_min(0).to(at::kLong));
  const at::Tensor over = ~samples & (merit(sums.gather(1, picks.narrow(1, 0, 1))) <= worst);

  const SequenceFields next{trunk.all.repeat({1, beams, 1})};
  next.log_prob.copy_(at::where(filled, old.log_prob.gather(1, parent), 0));
  next.last_timestamp.copy_(old.last_timestamp.gather(1, parent) * filled);
  next.limit.copy_(at::where(over, index + 1, next.limit));
  const at::Tensor moves = due & (beam < rules.beams);
  const at::Tensor sequence = (first + beam).flatten();
  const at::Tensor indices = index.expand({slots, beams}).flatten();
  accept(all, sequence, {next.all.flatten(0, 1)}, indices, token.flatten(), log_prob.flatten(), moves.flatten());
  put_where(all.parents.view(-1), sequence * columns + indices, (first + parent).flatten(), moves.flatten());
  const at::Tensor inherits = moves.view({-1, 1}) & (iota(columns, beam) < indices.unsqueeze(1));
  all.origins.copy_(at::where(inherits, all.origins.index_select(0, (first + parent).flatten()), all.origins));
}

}  // namespace ws::reference
