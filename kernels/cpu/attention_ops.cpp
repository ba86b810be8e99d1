// Attention, and the caches that it reads.
#include <algorithm>
#include <cstring>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/cpu/views.h"

namespace ws {

using namespace cpu;

namespace {

constexpr int64_t kQueryBlock = 192;  // a multiple of every tile height

Pages pages_of(const CrossKv& cache, int64_t head) {
  const auto first = [&](const at::Tensor& pool) { return pool.defined() ? address(pool, 0, head) : nullptr; };
  return {cache.keys.size(0),
          first(cache.keys),
          first(cache.values),
          static_cast<float*>(first(cache.key_scales)),
          static_cast<float*>(first(cache.value_scales)),
          type_of(cache.keys)};
}

int32_t entry(const at::Tensor& indices, int64_t i) { return pointer<int32_t>(indices)[i]; }

}  // namespace

void CpuOps::encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) {
  const int64_t width = out.size(1);
  const int64_t heads = width / kHeadSize;
  const int64_t clip_heads = clips.start.size(0) * heads;
  const at::Tensor packed =
      operands_.take({clip_heads, round_up(clips.max_frames, kStrip) * kPackedHeadFloats}, at::kFloat);
  const auto head_args = [=](int64_t index) {
    const int64_t start = entry(clips.start, index / heads);
    const int64_t column = index % heads * kHeadSize;
    return HeadArgs{.q = matrix(qkv, start, column),
                    .k = matrix(qkv, start, width + column),
                    .v = matrix(qkv, start, 2 * width + column),
                    .out = matrix(out, start, column),
                    .frames = entry(clips.frames, index / heads),
                    .key_bias = pointer<float>(clips.key_bias) + start,
                    .packed = static_cast<float*>(address(packed, index))};
  };
  stream_.launch(clip_heads, [=, pack = encoder_.pack_head](int64_t task) { pack(head_args(task)); });
  const int64_t queries = clips.queries > 0 ? clips.queries : clips.max_frames;
  const int64_t blocks = ceil_div(queries, kQueryBlock);
  stream_.launch(clip_heads * blocks, [=, attend = encoder_.attend](int64_t task) {
    const HeadArgs args = head_args(task / blocks);
    const int64_t first = task % blocks * kQueryBlock;
    attend(args, {first, std::min({first + kQueryBlock, args.frames, queries})});
  });
}

void CpuOps::store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) {
  const int64_t pages = ceil_div(clips.max_frames, kPageFrames);
  stream_.launch(clips.start.size(0) * pages, [=, store_page = decoder_.store_page](int64_t task) {
    const int64_t clip = task / pages;
    const int64_t first = task % pages * kPageFrames;
    const int64_t count = std::min<int64_t>(kPageFrames, entry(clips.frames, clip) - first);
    if (count <= 0) return;
    const int64_t audio = entry(clips.audio, clip);
    const int64_t row = entry(clips.start, clip) + first;
    const int64_t page = *static_cast<const int32_t*>(address(cache.table.pages, audio, task % pages));
    if (first == 0) pointer<int32_t>(cache.table.frames)[audio] = entry(clips.frames, clip);
    std::copy_n(pointer<float>(clips.key_bias) + row, count, static_cast<float*>(address(cache.table.bias, page)));
    const int64_t width = kv.size(1) / 2;
    for (int64_t column = 0; column < width; column += kHeadSize) {
      store_page(pages_of(cache, column / kHeadSize), page, matrix(kv, row, column), matrix(kv, row, width + column),
                 count);
    }
  });
}

// A task is one head of one sequence, so a row's K and V are in the cache before the sequence's later rows read them.
void CpuOps::self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) {
  const int64_t width = out.size(1);
  const int64_t heads = width / kHeadSize;
  stream_.launch(out.size(0) * heads, [=, attend = decoder_.attend_self](int64_t task) {
    const int64_t first = task / heads;
    const int32_t slot = entry(rows.slot, first);
    if (slot < 0 || (first > 0 && entry(rows.slot, first - 1) == slot)) return;
    const int64_t column = task % heads * kHeadSize;
    const int64_t bytes = kHeadSize * qkv.element_size();
    auto* keys = static_cast<char*>(address(cache.keys, slot, task % heads));
    auto* values = static_cast<char*>(address(cache.values, slot, task % heads));
    for (int64_t r = first; r < out.size(0) && entry(rows.slot, r) == slot; ++r) {
      const int64_t position = entry(rows.position, r);
      std::memcpy(keys + position * bytes, address(qkv, r, width + column), bytes);
      std::memcpy(values + position * bytes, address(qkv, r, 2 * width + column), bytes);
      attend(matrix(out, r, column), matrix(qkv, r, column), keys, values, position + 1);
    }
  });
}

// A task is one head of up to kSharedRows neighbours that listen to the same audio. The first of them does the work.
void CpuOps::cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) {
  const int64_t heads = out.size(1) / kHeadSize;
  stream_.launch(out.size(0) * heads, [=, attend = decoder_.attend_cross](int64_t task) {
    const int64_t first = task / heads;
    const int32_t audio = entry(rows.audio, first);
    const auto listens = [&](int64_t r) { return entry(rows.slot, r) >= 0 && entry(rows.audio, r) == audio; };
    if (!listens(first) || (first % kSharedRows != 0 && listens(first - 1))) return;
    int64_t end = first + 1;
    while (end % kSharedRows != 0 && end < out.size(0) && listens(end)) ++end;
    const int64_t column = task % heads * kHeadSize;
    attend({.q = matrix(q, first, column),
            .out = matrix(out, first, column),
            .rows = static_cast<int>(end - first),
            .pool = pages_of(cache, task % heads),
            .pages = static_cast<const int32_t*>(address(cache.table.pages, audio)),
            .bias = pointer<float>(cache.table.bias),
            .frames = entry(cache.table.frames, audio)});
  });
}

}  // namespace ws
