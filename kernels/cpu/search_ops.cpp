// The first and last op of a step: which rows it has, and which tokens they choose.
#include <algorithm>
#include <span>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/cpu/search_kernels.h"
#include "kernels/cpu/views.h"
#include "kernels/search/beams.h"
#include "kernels/search/views.h"

namespace ws {

using namespace cpu;

void CpuOps::plan_rows(const Rows& planned, const Sequences& sequences) {
  stream_.launch(1, [rows = arrays(planned), all = arrays(sequences), owned = std::tuple(planned, sequences)](int64_t) {
    const std::span state(all.state, rows.depth > 0 ? rows.bucket / rows.depth : all.sequences);
    std::fill_n(rows.slot, rows.bucket, -1);
    for (int32_t* field : {rows.audio, rows.position, rows.token}) std::fill_n(field, rows.bucket, 0);
    std::fill_n(rows.logit_row, rows.logit_bucket, 0);
    int32_t spare = rows.bucket;
    for (const Sequence& sequence : state) spare -= sequence.pending() > 0 ? 1 : 0;

    int32_t row = 0;
    int32_t logit_rows = 0;
    for (int32_t slot = 0; slot < std::ssize(state); ++slot) {
      Sequence& sequence = state[slot];
      const int32_t pending = sequence.pending();
      if (pending == 0) continue;
      const int32_t taken = rows.depth > 0 ? std::min(pending, rows.depth) : packed_rows(pending, spare);
      spare -= taken - 1;
      if (rows.depth > 0) row = slot * rows.depth;
      for (const int32_t end = std::min(row + taken, rows.bucket); row < end; ++row) {
        all.feed(rows, row, slot, sequence.position);
        if (sequence.needs_logits(++sequence.position)) rows.logit_row[logit_rows++] = row;
      }
    }
    *rows.count = row;
    *rows.logit_count = logit_rows;
  });
}

void CpuOps::choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) {
  const SearchKernels team = search_kernels(isa_);
  const SequenceArrays all = arrays(sequences);
  stream_.launch(logits.size(0), [=, chosen = arrays(rows), owned = std::tuple(rows, sequences)](int64_t task) {
    choose_token(team, all, chosen, static_cast<int>(task), static_cast<float*>(address(logits, task)));
  });
  if (all.beams == 1) return;
  stream_.launch(1, [=, owned = sequences](int64_t) {
    for (int slot = 0; slot < all.sequences / all.beams; ++slot) advance_beams(team, all, slot);
  });
}

}  // namespace ws
