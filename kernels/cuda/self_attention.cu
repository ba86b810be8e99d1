// The decoder's self-attention and its cache write in one launch, with a block for each row and head. Rows of one
// sequence take each other's K and V from qkv, so no block reads a cache entry that this launch writes.
#include "kernels/cuda/row_attention.cuh"

namespace ws::cuda {
namespace {

constexpr int kWarps = 4;

struct Parts {
  Partial of[kWarps];
};

template <class T>
__global__ void __launch_bounds__(kWarps* kWarp) self_attention_kernel(SelfAttentionArgs args) {
  await_previous_kernel();
  const int row = blockIdx.x;
  const int head = blockIdx.y;
  const int slot = args.rows.slot[row];
  const int position = args.rows.position[row];
  if (slot < 0) return;

  int earlier_rows = 0;
  for (int i = lane_index(); i < min(row, position); i += kWarp) earlier_rows += args.rows.slot[row - 1 - i] == slot;
  const int cached = position - warp_reduce(earlier_rows, Sum());

  const int width = args.heads * kHeadSize;
  const T* query = row_of<T>(args.qkv, row) + head * kHeadSize;
  const int64_t first_entry = (int64_t{slot} * args.heads + head) * args.length;
  T* keys = static_cast<T*>(args.keys) + first_entry * kHeadSize;
  T* values = static_cast<T*>(args.values) + first_entry * kHeadSize;

  auto& parts = shared<Parts>();
  attend_row(parts.of[warp_index()], query, position + 1, warp_index(), kWarps, [&](int index) {
    const T* fresh = query - (position - max(index, cached)) * args.qkv.stride;
    const int origin = args.origins == nullptr ? slot : args.origins[int64_t{slot} * args.origin_columns + index];
    const int64_t offset = (int64_t{origin - slot} * args.heads * args.length + index) * kHeadSize;
    return index < cached ? Entry<T>{keys + offset, values + offset, 0} : Entry<T>{fresh + width, fresh + 2 * width, 0};
  });
  __syncthreads();

  constexpr int kRun = kPer16Bytes<T>;
  if (thread_index() < kHeadSize) {
    Merged(parts.of, kWarps, thread_index()).write_result(row_of<T>(args.out, row) + head * kHeadSize + thread_index());
  } else if (const int dimension = (thread_index() - kHeadSize) * kRun; dimension < kHeadSize) {
    copy_16_bytes(keys + position * kHeadSize + dimension, query + width + dimension);
    copy_16_bytes(values + position * kHeadSize + dimension, query + 2 * width + dimension);
  }
}

}  // namespace

void self_attention(const Queue& queue, const SelfAttentionArgs& args) {
  with_float_type(args.qkv.type, [&](auto element) {
    launch(queue, "self_attention", self_attention_kernel<decltype(element)>, dim3(args.rows.bucket, args.heads),
           kWarps * kWarp, args);
  });
}

}  // namespace ws::cuda
