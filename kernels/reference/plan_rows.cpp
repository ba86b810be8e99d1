// The rows of a step as tensor expressions: an independent statement of the rules in kernels/search/state.h.
#include <ATen/ops/searchsorted.h>

#include "kernels/reference/reference_ops.h"
#include "kernels/reference/search_fields.h"

namespace ws {

using namespace reference;

void ReferenceOps::plan_rows(const Rows& rows, const Sequences& sequences) {
  stream_.launch_aten([=] {
    const int64_t bucket = rows.slot.size(0);
    const at::Tensor state = rows.depth > 0 ? sequences.state.narrow(0, 0, bucket / rows.depth) : sequences.state;
    const SequenceFields all{state};
    const at::Tensor pending = (all.known.minimum(all.limit - 1) - all.position).clamp_min(0);
    const at::Tensor row = iota(bucket, state);

    at::Tensor taken;  // [slots] rows of each sequence
    at::Tensor slot;   // [rows]
    at::Tensor rank;   // [rows] within the sequence
    if (rows.depth > 0) {
      taken = pending.clamp_max(rows.depth);
      slot = row.floor_divide(rows.depth);
      rank = row % rows.depth;
    } else {
      const at::Tensor wanted = (pending - 1).clamp_min(0);
      const at::Tensor spare = bucket - (pending > 0).sum() - (wanted.cumsum(0) - wanted);
      taken = pending.minimum(1 + spare.clamp_min(0));
      const at::Tensor ends = taken.cumsum(0);
      slot = at::searchsorted(ends, row, false, true).clamp_max(state.size(0) - 1);
      rank = row - (ends - taken).index_select(0, slot);
    }

    const SequenceFields own{state.index_select(0, slot)};
    const at::Tensor live = rank < taken.index_select(0, slot);
    const at::Tensor position = (own.position + rank) * live;
    rows.slot.copy_(at::where(live, slot, -1));
    rows.audio.copy_(own.audio * live);
    rows.position.copy_(position);
    const at::Tensor place = slot * sequences.tokens.size(1) + position;
    rows.token.copy_(sequences.tokens.take(place) * live);
    if (sequences.beams() > 1) put_where(sequences.origins.view(-1), place, slot, live);
    rows.count.copy_(((row + 1) * live).amax(0, true));

    const at::Tensor index = position + 1;
    const at::Tensor needs_logits =
        live & ((index == own.known) | (index >= own.prompt_length) | (index == own.no_speech_index));
    rows.logit_row.zero_();
    put_where(rows.logit_row, needs_logits.cumsum(0) - 1, row, needs_logits);
    rows.logit_count.copy_(needs_logits.sum(0, true));
    all.position.add_(taken.to(at::kInt));
  });
}

}  // namespace ws
