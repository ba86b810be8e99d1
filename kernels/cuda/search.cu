// The first and last kernel of a step: which rows it has, and which tokens they choose.
#include <algorithm>
#include <climits>

#include "kernels/cuda/collectives.cuh"
#include "kernels/search/beams.h"
#include "kernels/search/choice.h"

namespace ws::cuda {
namespace {

constexpr int kPlanThreads = 256;
constexpr int kChoiceThreads = 1024;
constexpr int kChoiceBatch = 8;  // loads in flight for each thread

// One block with a thread for each sequence. Running sums over them give each its rows.
__global__ void __launch_bounds__(kPlanThreads) plan_rows_kernel(RowArrays rows, SequenceArrays sequences) {
  await_previous_kernel();
  const int slots = rows.depth > 0 ? rows.bucket / rows.depth : sequences.sequences;
  for (int row = thread_index(); row < rows.bucket; row += block_threads()) {
    rows.slot[row] = -1;
    rows.audio[row] = rows.position[row] = rows.token[row] = 0;
    if (row < rows.logit_bucket) rows.logit_row[row] = 0;
  }
  int live = 0;
  for (int slot = thread_index(); slot < slots; slot += block_threads()) {
    live += sequences.state[slot].pending() > 0 ? 1 : 0;
  }
  const int spare = rows.bucket - block_reduce(live, Sum());

  int all_wanted = 0;
  int all_taken = 0;
  int all_logits = 0;
  int end = 0;
  for (int base = 0; base < slots; base += block_threads()) {
    const int slot = base + thread_index();
    const Sequence sequence = slot < slots ? sequences.state[slot] : Sequence{};
    const int pending = sequence.pending();
    int taken = min(pending, rows.depth);
    int first = slot * rows.depth;
    if (rows.depth == 0) {
      taken = packed_rows(pending, spare - block_scan(max(pending - 1, 0), all_wanted));
      first = block_scan(taken, all_taken);
      taken = min(taken, rows.bucket - first);
    }
    int logits = 0;
    for (int i = 1; i <= taken; ++i) logits += sequence.needs_logits(sequence.position + i) ? 1 : 0;
    int logit = block_scan(logits, all_logits);  // its barriers also put these writes after the padding's
    if (taken <= 0) continue;
    for (int i = 0; i < taken; ++i) {
      const int position = sequence.position + i;
      sequences.feed(rows, first + i, slot, position);
      if (sequence.needs_logits(position + 1)) rows.logit_row[logit++] = first + i;
    }
    sequences.state[slot].position += taken;
    end = first + taken;
  }
  end = block_reduce(end, Max());
  if (thread_index() == 0) {
    *rows.count = end;
    *rows.logit_count = all_logits;
  }
}

// The Team of kernels/search/choice.h. Each thread takes every block_threads()-th token of a range.
struct Block {
  template <class F>
  WS_DEVICE void each(int count, const F& f) const {
    __syncthreads();
    for (int i = thread_index(); i < count; i += block_threads()) f(i);
    __syncthreads();
  }

  template <class F>
  WS_DEVICE bool any(int count, const F& f) const {
    int found = 0;
    for (int i = thread_index(); i < count; i += block_threads()) found += f(i) ? 1 : 0;
    return block_reduce(found, Sum()) > 0;
  }

  // Of this thread's tokens, which it reads once. The peak stays finite, so that no ban is subtracted from another.
  static WS_DEVICE Summary summarize_own(const float* logits, TokenRange tokens, float scale) {
    Summary own{-FLT_MAX, 0, INT_MAX};
    for (int base = tokens.begin + thread_index(); base < tokens.end; base += kChoiceBatch * block_threads()) {
      float batch[kChoiceBatch];
#pragma unroll
      for (int i = 0; i < kChoiceBatch; ++i) {
        const int token = base + i * block_threads();
        const float logit = logits[min(token, tokens.end - 1)];
        batch[i] = token < tokens.end ? logit : -INFINITY;
      }
      const float earlier_peak = own.peak;
#pragma unroll
      for (int i = 0; i < kChoiceBatch; ++i) {
        if (batch[i] > own.peak) {
          own.peak = batch[i];
          own.token = base + i * block_threads();
        }
      }
      own.total *= expf((earlier_peak - own.peak) * scale);
#pragma unroll
      for (int i = 0; i < kChoiceBatch; ++i) own.total += expf((batch[i] - own.peak) * scale);
    }
    return own;
  }

  static WS_DEVICE Candidate best_of(const Summary& own) {
    const float peak = block_reduce(own.peak, Max());
    const int token = block_reduce(own.peak == peak ? own.token : INT_MAX, Min());
    return token == INT_MAX ? Candidate{0, -INFINITY} : Candidate{token, peak};
  }

  WS_DEVICE Summary summarize(const float* logits, TokenRange tokens, float scale) const {
    const Summary own = summarize_own(logits, tokens, scale);
    const auto [token, peak] = best_of(own);
    return {peak, block_reduce(own.total * expf((own.peak - fmaxf(peak, -FLT_MAX)) * scale), Sum()), token};
  }

  // Only the thread that had the last winner looks again.
  WS_DEVICE void top(float* logits, TokenRange tokens, int count, Candidate* best) const {
    Summary own = summarize_own(logits, tokens, 1);
    for (int rank = 0; rank < count; ++rank) {
      const Candidate winner = best_of(own);
      if (thread_index() == 0) best[rank] = winner;
      if (winner.token != own.token) continue;
      logits[winner.token] = -INFINITY;
      own = summarize_own(logits, tokens, 1);
    }
  }
};

// A block for each row of logits.
__global__ void __launch_bounds__(kChoiceThreads)
    choose_tokens_kernel(RowArrays rows, SequenceArrays sequences, Matrix logits) {
  await_previous_kernel();
  choose_token(Block(), sequences, rows, blockIdx.x, row_of<float>(logits, blockIdx.x));
}

// A block for each slot.
__global__ void __launch_bounds__(kPlanThreads) advance_beams_kernel(SequenceArrays sequences) {
  await_previous_kernel();
  advance_beams(Block(), sequences, blockIdx.x);
}

int threads_for(int items, int most) { return std::min(ceil_div(items, kWarp) * kWarp, most); }

}  // namespace

void plan_rows(const Queue& queue, const RowArrays& rows, const SequenceArrays& sequences) {
  launch(queue, "plan_rows", plan_rows_kernel, dim3(1), threads_for(sequences.sequences, kPlanThreads), rows,
         sequences);
}

void choose_tokens(const Queue& queue, const RowArrays& rows, const SequenceArrays& sequences, const Matrix& logits) {
  launch(queue, "choose_tokens", choose_tokens_kernel, dim3(rows.logit_bucket),
         threads_for(ceil_div(sequences.ids.vocabulary, kChoiceBatch), kChoiceThreads), rows, sequences, logits);
  if (sequences.beams == 1) return;
  launch(queue, "advance_beams", advance_beams_kernel, dim3(sequences.sequences / sequences.beams),
         threads_for(sequences.columns, kPlanThreads), sequences);
}

}  // namespace ws::cuda
