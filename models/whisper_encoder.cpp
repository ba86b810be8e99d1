#include "models/whisper_encoder.h"

#include <algorithm>
#include <numeric>

namespace ws {

WhisperEncoder::WhisperEncoder(const Whisper& model, int64_t capacity) : model_(model), stem_(model) {
  const WhisperConfig& config = model.config;
  const at::Device device = model.ops.device();
  const int64_t rows = capacity * config.audio_frames;
  clips_ = {.start = allocate({capacity}, at::kInt, device),
            .frames = allocate({capacity}, at::kInt, device),
            .audio = allocate({capacity}, at::kInt, device),
            .key_bias = allocate({rows}, at::kFloat, device)};
  live_rows_ = allocate({1}, at::kInt, device);
  activations_ = Activations::allocate(rows, config.width, config.encoder_hidden, model.activation_dtype, device);
}

int64_t WhisperEncoder::add_clip(const Window& window, int32_t audio_slot) {
  check_window(model_.config, window);
  const Extent extent = extent_of(model_.config, window);
  const KeptFrames kept =
      keep_frames(model_.plan.thinning_of(extent.padding), extent.audio_frames, model_.config.audio_frames);
  const int64_t start = std::reduce(frames_.begin(), frames_.end());
  const int64_t frames = kept.count();
  const auto rows = [&](const at::Tensor& buffer) { return buffer.narrow(0, start, model_.config.audio_frames); };
  stem_.run({rows(activations_.x), rows(activations_.attended), activations_.wide}, window, extent, kept);
  model_.ops.stream().upload(clips_.key_bias.data_ptr<float>() + start, kept.bias.data(), frames * sizeof(float));
  frames_.push_back(static_cast<int32_t>(frames));
  audio_slots_.push_back(audio_slot);
  return frames;
}

int64_t WhisperEncoder::row_bucket(int64_t rows) const {
  constexpr int64_t kFewestRows = 256;
  return std::min(activations_.x.size(0), bucket_of(rows, kFewestRows));
}

EncoderShape WhisperEncoder::close_pass() {
  Stream& stream = model_.ops.stream();
  const int32_t rows = std::reduce(frames_.begin(), frames_.end());
  const bool whole = rows == clips() * model_.config.audio_frames;
  std::vector<int32_t> starts(clips_.start.size(0));
  std::exclusive_scan(frames_.begin(), frames_.end(), starts.begin(), 0);
  for (auto [field, values] : {std::pair(&clips_.start, &starts), std::pair(&clips_.frames, &frames_),
                               std::pair(&clips_.audio, &audio_slots_)}) {
    values->resize(field->size(0));
    stream.upload(field->data_ptr(), values->data(), field->nbytes());
    values->clear();
  }
  stream.upload(live_rows_.data_ptr(), &rows, sizeof(rows));
  return {whole ? rows : row_bucket(rows), whole};
}

std::vector<EncoderShape> WhisperEncoder::shapes() const {
  const int64_t most = activations_.x.size(0);
  std::vector<EncoderShape> all;
  for (int64_t rows = most; rows > 0; rows -= model_.config.audio_frames) all.push_back({rows, true});
  for (int64_t rows = 0; !model_.plan.thinning.empty() && rows < most;) all.push_back({rows = row_bucket(rows + 1)});
  std::ranges::sort(all, std::greater());
  return all;
}

void WhisperEncoder::forward(const EncoderShape& shape, const std::vector<CrossKv>& cache,
                             const AlignmentCache& alignment) const {
  Ops& ops = model_.ops;
  const int64_t max_frames = std::min(shape.rows, model_.config.audio_frames);
  const auto first = [&](const at::Tensor& field) {
    return shape.whole ? field.narrow(0, 0, shape.rows / max_frames) : field;
  };
  const Clips clips{first(clips_.start), first(clips_.frames),
                    first(clips_.audio), clips_.key_bias.narrow(0, 0, shape.rows),
                    max_frames,          shape.whole};
  const Activations a = activations_.first(shape.rows);

  for (const Whisper::EncoderLayer& layer : model_.encoder) {
    if (&layer != &model_.encoder.front()) {  // which the stem has brought this far
      const Fusion fusion{.norm = layer.attention.norm, .live_rows = live_rows_};
      ops.encoder_attention(a.attended, a.project(ops, layer.attention.in, fusion), clips);
    }
    ops.linear(a.x, a.attended, layer.attention.out, {.residual = true, .live_rows = live_rows_});
    a.mlp(ops, layer.mlp, live_rows_);
  }
  for (size_t i = 0; i < cache.size(); ++i) {
    const Fusion fusion{.norm = model_.encoder_norm, .live_rows = live_rows_};
    const at::Tensor kv = a.project(ops, model_.decoder[i].cross_kv, fusion);
    ops.store_cross(cache[i], kv, clips);
    if (shape.aligns) alignment.keep_keys(ops.stream(), i, kv, clips);
  }
}

}  // namespace ws
