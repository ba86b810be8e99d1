// Attention through ATen's SDPA, with the static masks spelled out over the whole cache.
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

#include "kernels/aten_threads.h"
#include "kernels/reference/helpers.h"
#include "kernels/reference/reference_ops.h"

namespace ws {
namespace {

using reference::clip_rows;
using reference::iota;
using reference::kMinusInfinity;
using reference::put_where;

// [batch * length, width] to [batch, heads, length, kHeadSize], and back.
at::Tensor split_heads(const at::Tensor& x, int64_t length) {
  return x.view({-1, length, x.size(1) / kHeadSize, kHeadSize}).transpose(1, 2);
}

at::Tensor merge_heads(const at::Tensor& x) { return x.transpose(1, 2).reshape({-1, x.size(1) * kHeadSize}); }

// A mask without batch or head dimensions, [batch, queries, keys]. The first key stays open, so that a padding row
// has something to attend to and yields no NaN. CUDA's fused SDPA kernels want each row of it aligned.
at::Tensor additive_mask(const at::Tensor& bias, const at::Tensor& lengths, const at::Tensor& like) {
  constexpr int64_t kAlignment = 16;
  const int64_t keys = bias.size(-1);
  const at::Tensor open = iota(keys, bias) < lengths.clamp_min(1).unsqueeze(-1);
  at::Tensor mask = at::where(open, bias, kMinusInfinity).to(like.dtype());
  if (keys % kAlignment != 0) mask = at::constant_pad_nd(mask, {0, kAlignment - keys % kAlignment}).narrow(-1, 0, keys);
  return mask.unsqueeze(1);
}

// The rows that attend to one audio slot together.
int64_t audio_depth(const Rows& rows) { return std::max<int64_t>(rows.depth * rows.beams, 1); }

// A pool [heads, pages, kPageFrames * n] as [batch, heads, frames, n], for the rectangle or for each packed row.
at::Tensor gather_pages(const at::Tensor& pool, const PageTable& table, const Rows& rows) {
  const int64_t batch = rows.slot.size(0) / audio_depth(rows);
  const at::Tensor pages = rows.depth > 0 ? pool.narrow(1, 0, batch * table.pages.size(1))
                                          : pool.index_select(1, table.pages.index_select(0, rows.audio).flatten());
  return pages.view({pool.size(0), batch, -1, pool.size(2) / kPageFrames}).transpose(0, 1);
}

}  // namespace

void ReferenceOps::encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) {
  stream_.launch_aten([=] {
    const auto attend = [&](const at::Tensor& rows, const std::optional<at::Tensor>& mask) {
      const auto parts = split_heads(rows, clips.max_frames).chunk(3, 1);
      return merge_heads(at::scaled_dot_product_attention(parts[0], parts[1], parts[2], mask));
    };
    if (clips.whole) {
      out.copy_(attend(qkv, std::nullopt));
      return;
    }
    const auto [row, live] = clip_rows(clips);
    const at::Tensor bias = clips.key_bias.index_select(0, row).view({-1, 1, clips.max_frames});
    put_where(out, row, attend(qkv.index_select(0, row), additive_mask(bias, clips.frames.unsqueeze(1), qkv)), live);
  });
}

void unfused_encoder_attention(Stream& stream, const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) {
  stream.launch_aten_shares([=](int share, int shares) {
    if (shares > 1) set_aten_threads(1);  // or ATen gives each share a pool of its own
    const int64_t heads = out.size(1) / kHeadSize;
    const auto columns = [&](const at::Tensor& x) {
      return x.slice(1, heads * share / shares * kHeadSize, heads * (share + 1) / shares * kHeadSize);
    };
    if (columns(out).numel() == 0) return;
    const auto [row, live] = clip_rows(clips);
    std::vector<at::Tensor> parts = qkv.chunk(3, 1);
    for (at::Tensor& part : parts) {
      part = split_heads(clips.whole ? columns(part) : columns(part).index_select(0, row), clips.max_frames);
    }
    const at::Tensor scores = (parts[0] / std::sqrt(kHeadSize)).matmul(parts[1].transpose(2, 3));
    if (!clips.whole) {
      const at::Tensor bias = clips.key_bias.index_select(0, row).view({-1, 1, clips.max_frames});
      scores.add_(additive_mask(bias, clips.frames.unsqueeze(1), qkv));
    }
    put_where(columns(out), row, merge_heads(scores.softmax(3).matmul(parts[2])), live);
  });
}

void ReferenceOps::store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) {
  stream_.launch_aten([=] {
    const PageTable& table = cache.table;
    const auto [row, live] = clip_rows(clips);
    const at::Tensor page_starts = table.pages.index_select(0, clips.audio).unsqueeze(2) * kPageFrames;
    const at::Tensor place = (page_starts + iota(kPageFrames, row)).flatten(1).narrow(1, 0, clips.max_frames).flatten();
    put_where(table.frames, clips.audio, clips.frames, clips.frames > 0);
    put_where(table.bias.view(-1), place, clips.key_bias.index_select(0, row), live);

    const int64_t heads = cache.keys.size(0);
    const at::Tensor head_place = (place.unsqueeze(1) + iota(heads, row) * table.bias.numel()).flatten();
    const at::Tensor head_live = live.unsqueeze(1).expand({-1, heads}).flatten();
    const auto store = [&](const at::Tensor& pool, const at::Tensor& scale_pool, const at::Tensor& rows) {
      at::Tensor values = rows.index_select(0, row).view({-1, kHeadSize});
      if (scale_pool.defined()) {
        at::Tensor scales;
        std::tie(values, scales) = reference::quantize(values, at::kChar);
        put_where(scale_pool.view({-1, 1}), head_place, scales, head_live);
      }
      put_where(pool.view({-1, kHeadSize}), head_place, values, head_live);
    };
    const auto parts = kv.chunk(2, 1);
    store(cache.keys, cache.key_scales, parts[0]);
    store(cache.values, cache.value_scales, parts[1]);
  });
}

void ReferenceOps::self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) {
  stream_.launch_aten([=] {
    const int64_t heads = cache.keys.size(1);
    const int64_t length = cache.keys.size(2);
    const int64_t depth = std::max<int64_t>(rows.depth, 1);
    const auto parts = qkv.chunk(3, 1);
    const at::Tensor slot = rows.slot.unsqueeze(1);
    const at::Tensor place = ((slot * heads + iota(heads, slot)) * length + rows.position.unsqueeze(1)).flatten();
    const at::Tensor live = (slot >= 0).expand({-1, heads}).flatten();
    const auto of_batch = [&](const at::Tensor& all) {
      return rows.depth > 0 ? all.narrow(0, 0, qkv.size(0) / depth) : all.index_select(0, rows.slot.clamp_min(0));
    };
    const auto updated = [&](const at::Tensor& entries, const at::Tensor& fresh) {
      put_where(entries.view({-1, kHeadSize}), place, fresh.reshape({-1, kHeadSize}), live);
      if (!rows.origins.defined()) return of_batch(entries);
      const at::Tensor origin = of_batch(rows.origins).narrow(1, 0, length).unsqueeze(1);
      const at::Tensor past = (origin * heads + iota(heads, slot).unsqueeze(1)) * length + iota(length, slot);
      return entries.view({-1, kHeadSize}).index_select(0, past.flatten()).view({-1, heads, length, kHeadSize});
    };
    const at::Tensor mask = additive_mask(qkv.new_zeros({length}), rows.position.view({-1, depth}) + 1, qkv);
    out.copy_(merge_heads(at::scaled_dot_product_attention(split_heads(parts[0], depth), updated(cache.keys, parts[1]),
                                                           updated(cache.values, parts[2]), mask)));
  });
}

void ReferenceOps::cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) {
  stream_.launch_aten([=] {
    const PageTable& table = cache.table;
    const auto read = [&](const at::Tensor& pool, const at::Tensor& scales) {
      const at::Tensor values = gather_pages(pool, table, rows);
      return scales.defined() ? (values * gather_pages(scales, table, rows)).to(q.dtype()) : values;
    };
    const at::Tensor bias = gather_pages(table.bias.unsqueeze(0), table, rows).squeeze(-1);
    const at::Tensor frames =
        rows.depth > 0 ? table.frames.narrow(0, 0, bias.size(0)) : table.frames.index_select(0, rows.audio);
    out.copy_(merge_heads(at::scaled_dot_product_attention(
        split_heads(q, audio_depth(rows)), read(cache.keys, cache.key_scales), read(cache.values, cache.value_scales),
        additive_mask(bias, frames.unsqueeze(1), q))));
  });
}

}  // namespace ws
