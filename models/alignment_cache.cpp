#include "models/alignment_cache.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/List.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>

namespace ws {
namespace {

using Indices = c10::List<std::optional<at::Tensor>>;

at::Tensor select_heads(const at::Tensor& x, const at::Tensor& heads) {
  return x.view({x.size(0), -1, kHeadSize}).index_select(1, heads).to(at::kFloat);
}

}  // namespace

AlignmentCache::AlignmentCache(const Whisper& model, int64_t slots, int64_t max_length) {
  const WhisperConfig& config = model.config;
  const at::Device device = model.ops.device();
  const int64_t count = std::ssize(config.alignment_heads);
  keys_ = allocate({slots + 1, config.audio_frames, count, kHeadSize}, at::kFloat, device);
  queries_ = allocate({slots + 1, max_length, count, kHeadSize}, at::kFloat, device);
  layers_.resize(config.decoder_layers);
  for (int64_t first = 0, end = 0; first < count; first = end) {
    const int64_t layer = config.alignment_heads[first].first;
    std::vector<int64_t> heads;
    for (; end < count && config.alignment_heads[end].first == layer; ++end) {
      heads.push_back(config.alignment_heads[end].second);
    }
    layers_[layer] = {at::tensor(heads).to(device), keys_.slice(2, first, end), queries_.slice(2, first, end)};
  }
}

void AlignmentCache::keep_keys(Stream& stream, size_t layer, const at::Tensor& kv, const Clips& clips) const {
  if (layers_.empty() || !layers_[layer].heads.defined()) return;
  stream.launch_aten([=, share = layers_[layer]] {
    const at::Tensor frame = at::arange(clips.max_frames, clips.start.options());
    const at::Tensor row = (clips.start.unsqueeze(1) + frame).clamp_max(kv.size(0) - 1);
    share.keys.slice(1, 0, clips.max_frames)
        .index_put_(Indices{clips.audio.masked_fill(clips.frames == 0, -1)},
                    select_heads(kv, share.heads).index(Indices{row}));
  });
}

void AlignmentCache::keep_queries(Stream& stream, size_t layer, const at::Tensor& q, const Rows& rows) const {
  if (layers_.empty() || !layers_[layer].heads.defined()) return;
  stream.launch_aten([=, share = layers_[layer]] {
    share.queries.index_put_(Indices{rows.audio.masked_fill(rows.slot < 0, -1), rows.position},
                             select_heads(q, share.heads));
  });
}

}  // namespace ws
