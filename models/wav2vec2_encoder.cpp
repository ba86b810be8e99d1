#include "models/wav2vec2_encoder.h"

#include "kernels/reference/reference_ops.h"

namespace ws {

Wav2Vec2Encoder::Wav2Vec2Encoder(const Wav2Vec2& model, int64_t capacity, int64_t max_frames, bool fused_attention)
    : model_(model), fused_attention_(fused_attention) {
  const Wav2Vec2Config& config = model.config;
  const at::Device device = model.ops.device();
  const int64_t rows = capacity * max_frames;
  clips_ = {.start = allocate({capacity}, at::kInt, device),
            .frames = allocate({capacity}, at::kInt, device),
            .key_bias = allocate({rows}, at::kFloat, device)};
  live_rows_ = allocate({1}, at::kInt, device);
  features_ = allocate({rows, config.convolutions.back().channels}, model.activation_dtype, device);
  activations_ = Activations::allocate(rows, config.width, config.hidden, model.activation_dtype, device);
  logits_ = allocate({rows, config.vocabulary}, at::kFloat, device);
}

std::vector<at::Tensor> Wav2Vec2Encoder::open_pass(std::vector<int32_t> frames) {
  Stream& stream = model_.ops.stream();
  std::vector<at::Tensor> features;
  std::vector<int32_t> starts(clips_.start.size(0));
  int32_t rows = 0;
  for (size_t i = 0; i < frames.size(); rows += frames[i++]) {
    starts[i] = rows;
    features.push_back(features_.narrow(0, rows, frames[i]));
  }
  frames.resize(starts.size());
  stream.upload(clips_.start.data_ptr(), starts.data(), clips_.start.nbytes());
  stream.upload(clips_.frames.data_ptr(), frames.data(), clips_.frames.nbytes());
  stream.upload(live_rows_.data_ptr(), &rows, sizeof(rows));
  return features;
}

void Wav2Vec2Encoder::forward(const PassShape& shape) const {
  Ops& ops = model_.ops;
  const Clips clips{.start = clips_.start.narrow(0, 0, shape.clips),
                    .frames = clips_.frames.narrow(0, 0, shape.clips),
                    .key_bias = clips_.key_bias.narrow(0, 0, shape.rows),
                    .max_frames = shape.max_frames,
                    .whole = shape.whole};
  const Activations a = activations_.first(shape.rows);
  const auto enter = [&](const Wav2Vec2::Block& block, bool gelu) {
    at::Tensor wide = a.project(ops, block.in, {.norm = block.in.input, .gelu = gelu, .live_rows = live_rows_});
    if (!model_.config.pre_norm) ops.layer_norm(a.x, {.norm = block.norm, .live_rows = live_rows_});
    return wide;
  };
  const auto leave = [&](const Wav2Vec2::Block& block, const at::Tensor& y) {
    ops.linear(a.x, y, block.out, {.norm = block.out.input, .residual = true, .live_rows = live_rows_});
  };

  ops.linear(a.x, features_.narrow(0, 0, shape.rows), model_.projection,
             {.norm = model_.projection.input, .live_rows = live_rows_});
  ops.position_conv(a.x, model_.positions, clips);
  for (const Wav2Vec2::Layer& layer : model_.layers) {
    const at::Tensor qkv = enter(layer.attention, false);
    fused_attention_ ? ops.encoder_attention(a.attended, qkv, clips)
                     : unfused_encoder_attention(ops.stream(), a.attended, qkv, clips);
    leave(layer.attention, a.attended);
    leave(layer.mlp, enter(layer.mlp, true));
  }
  ops.linear(logits_.narrow(0, 0, shape.rows), a.x, model_.head, {.norm = model_.final_norm, .live_rows = live_rows_});
}

}  // namespace ws
