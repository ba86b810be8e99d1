// Attention, and the caches that it reads.
#include <algorithm>
#include <cstring>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/cpu/views.h"

namespace ws {

using namespace cpu;

namespace {

constexpr int64_t kQueryBlock = 192;  // a multiple of every tile height

Pages pages_of(const CrossKv& cache) {
  return {cache.keys.size(0),
          cache.keys.data_ptr(),
          cache.values.data_ptr(),
          pointer<float>(cache.key_scales),
          pointer<float>(cache.value_scales),
          type_of(cache.keys)};
}

int32_t entry(const at::Tensor& indices, int64_t i) { return pointer<int32_t>(indices)[i]; }

// Into how many tasks a row's heads are cut. A small bucket may be one audio slot, which must then occupy every thread.
int64_t head_parts(int64_t bucket, int64_t heads, int threads) {
  const int64_t wanted = ceil_div(threads, std::max<int64_t>(1, bucket / (4 * kSharedRows)));
  return std::min(heads, round_up(ceil_div(heads, kSharedHeads), wanted));
}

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
  stream_.launch(
      clips.start.size(0) * pages, [=, pool = pages_of(cache), store_page = cross_.store_page](int64_t task) {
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
          store_page(pool, page, column / kHeadSize, matrix(kv, row, column), matrix(kv, row, width + column), count);
        }
      });
}

// A task is some heads of one audio slot's rows. So a row's K and V are in the cache before later rows read them, and
// the entries that beams share come from memory once. They are short runs, so each head fetches the next one's.
void CpuOps::self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) {
  const int64_t bucket = out.size(0);
  const int64_t width = out.size(1);
  const int64_t heads = width / kHeadSize;
  const int64_t parts = head_parts(bucket, heads, stream_.threads());
  const int64_t bytes = kHeadSize * qkv.element_size();
  stream_.launch(bucket * parts, [=, attend = self_kernel(isa_), slots = pointer<int32_t>(rows.slot),
                                  audios = pointer<int32_t>(rows.audio)](int64_t task) {
    const int64_t first = task / parts;
    const auto is_ours = [&](int64_t r) { return slots[r] >= 0 && audios[r] == audios[first]; };
    if (!is_ours(first) || (first > 0 && is_ours(first - 1))) return;
    const int64_t end = (task % parts + 1) * heads / parts;
    for (int64_t head = task % parts * heads / parts; head < end; ++head) {
      const int64_t column = head * kHeadSize;
      for (int64_t r = first; r < bucket && is_ours(r); ++r) {
        const int64_t sequence = slots[r];
        const int64_t position = entry(rows.position, r);
        const auto store = [&](const at::Tensor& entries, int64_t from) {
          std::memcpy(static_cast<char*>(address(entries, sequence, head)) + position * bytes, address(qkv, r, from),
                      bytes);
        };
        store(cache.keys, width + column);
        store(cache.values, 2 * width + column);
        attend({.q = matrix(qkv, r, column),
                .out = matrix(out, r, column),
                .keys = address(cache.keys, 0, head),
                .values = address(cache.values, 0, head),
                .sequence_stride = cache.keys.stride(0),
                .origins = rows.origins.defined() ? static_cast<int32_t*>(address(rows.origins, sequence)) : nullptr,
                .sequence = sequence,
                .length = position + 1,
                .ahead = head + 1 < end && r == first ? cache.keys.stride(1) : 0});
      }
    }
  });
}

// A task is some heads of up to kSharedRows neighbours that listen to the same audio. The first of them does the work.
void CpuOps::cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) {
  const int64_t bucket = out.size(0);
  const int64_t heads = out.size(1) / kHeadSize;
  const int64_t parts = head_parts(bucket, heads, stream_.threads());
  const CrossArgs all{.q = matrix(q),
                      .out = matrix(out),
                      .pool = pages_of(cache),
                      .pages = pointer<int32_t>(cache.table.pages),
                      .bias = pointer<float>(cache.table.bias)};
  stream_.launch(bucket * parts, [=, attend = cross_.attend_cross, slots = pointer<int32_t>(rows.slot),
                                  audios = pointer<int32_t>(rows.audio), owned = rows](int64_t task) {
    const int64_t first = task / parts;
    const auto listens = [&](int64_t r) { return slots[r] >= 0 && audios[r] == audios[first]; };
    if (!listens(first)) return;
    int64_t start = first;
    while (start > 0 && listens(start - 1)) --start;
    if ((first - start) % kSharedRows != 0) return;
    CrossArgs args = all;
    while (args.rows < kSharedRows && first + args.rows < bucket && listens(first + args.rows)) ++args.rows;
    args.q.data = address(q, first);
    args.out.data = address(out, first);
    args.heads = {task % parts * heads / parts, (task % parts + 1) * heads / parts};
    args.pages += audios[first] * cache.table.pages.stride(0);
    args.frames = entry(cache.table.frames, audios[first]);
    attend(args);
  });
}

}  // namespace ws
