#include "models/kv_cache.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

namespace ws {
namespace {

at::Tensor resized(at::Tensor entries, int64_t slots, int64_t length, const at::Tensor& storage) {
  if (entries.size(0) != slots) entries = at::constant_pad_nd(entries, {0, 0, 0, 0, 0, 0, 0, slots - entries.size(0)});
  const int64_t kept = std::min(entries.size(2), length);
  entries =
      at::cat({entries.narrow(2, 0, kept), entries.new_zeros({slots, entries.size(1), length - kept, kHeadSize})}, 2);
  return storage.defined() ? storage.view(-1).narrow(0, 0, entries.numel()).view(entries.sizes()).copy_(entries)
                           : entries;
}

}  // namespace

SelfCache::SelfCache(const Whisper& model, CacheKind kind, int64_t slots, int64_t max_length, bool for_graphs) {
  const auto make = [&](int64_t length) {
    const std::array<int64_t, 4> shape = {slots, model.config.heads(), length, kHeadSize};
    return SelfKv{allocate_sparse(shape, model.activation_dtype, model.ops.device()),
                  allocate_sparse(shape, model.activation_dtype, model.ops.device())};
  };
  for (int64_t i = 0; i < model.config.decoder_layers; ++i) {
    layers_.push_back(make(kind == CacheKind::kStatic ? max_length : 0));
    storage_.push_back(kind == CacheKind::kDynamic && for_graphs ? make(max_length) : SelfKv{});
  }
}

void SelfCache::resize(int64_t slots, int64_t length) {
  for (size_t i = 0; i < layers_.size(); ++i) {
    layers_[i].keys = resized(layers_[i].keys, slots, length, storage_[i].keys);
    layers_[i].values = resized(layers_[i].values, slots, length, storage_[i].values);
  }
}

void SelfCache::scrub(Stream& stream, int64_t slot) const {
  stream.launch_aten([layers = layers_, slot] {
    for (const SelfKv& layer : layers) {
      for (const at::Tensor& entries : {layer.keys, layer.values})
        entries.slice(0, slot, slot + 1).nan_to_num_(0, 0, 0);
    }
  });
}

std::vector<CrossKv> make_cross_cache(const Whisper& model, int64_t slots) {
  const at::Device device = model.ops.device();
  const int64_t heads = model.config.heads();
  const int64_t pages = slots * ((model.config.audio_frames + kPageFrames - 1) / kPageFrames);
  const PageTable table{.pages = at::arange(pages, at::TensorOptions(device).dtype(at::kInt)).view({slots, -1}),
                        .frames = allocate({slots}, at::kInt, device),
                        .bias = allocate({pages, kPageFrames}, at::kFloat, device)};
  const bool quantized = model.plan.quantizes(kCrossCache);
  const auto pool = [&] {
    return allocate({heads, pages, kPageFrames * kHeadSize}, quantized ? at::kChar : model.activation_dtype, device);
  };
  const auto scales = [&] {
    return quantized ? allocate_sparse({heads, pages, kPageFrames}, at::kFloat, device) : at::Tensor();
  };
  std::vector<CrossKv> layers(model.config.decoder_layers);
  for (CrossKv& layer : layers) layer = {pool(), pool(), scales(), scales(), table};
  return layers;
}

}  // namespace ws
