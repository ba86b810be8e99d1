#include "benchmarks/recorder.h"

#include <cstring>

#include "kernels/tensor_type.h"

namespace ws::bench {
namespace {

int64_t bytes_of(const at::Tensor& tensor) { return static_cast<int64_t>(tensor.nbytes()); }

Type operands_of(const Weight& weight) {
  return is_quantized(weight.precision) ? Type::kI8 : weight.precision == Precision::kFp32 ? Type::kF32 : Type::kBf16;
}

// K and V of one frame, in all heads.
int64_t frame_bytes(const CrossKv& cache) {
  return 2 * cache.keys.size(0) * (kHeadSize * cache.keys.element_size() + (cache.key_scales.defined() ? 4 : 0));
}

}  // namespace

std::vector<Call> Recorder::record(const std::function<void()>& work) {
  calls_.clear();
  work();
  return std::move(calls_);
}

void Recorder::add(Call call) {
  call.issue();
  calls_.push_back(std::move(call));
}

std::function<void()> Recorder::rewind(const Sequences& sequences) {
  return [this, state = sequences.state, saved = sequences.state.clone()] {
    stream().launch_aten([=] { std::memcpy(state.data_ptr(), saved.data_ptr(), saved.nbytes()); });
  };
}

void Recorder::mel(const at::Tensor& features, const Audio& audio, const Weight& filters) {
  const int64_t frames = std::min(features.size(1), audio.windows[0][0].item<int64_t>());
  add({"mel", [=, this] { ops_.mel(features, audio, filters); },
       2 * frames * kFftBins * (int64_t{2} * kFftSize + features.size(2))});
}

void Recorder::conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) {
  add({"conv_gelu", [=, this] { ops_.conv_gelu(out, x, filters, stride); }, 2 * out.numel() * filters.inputs,
       operands_of(filters), bytes_of(filters.values)});
}

void Recorder::waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters,
                             int64_t stride, bool gelu) {
  add({"waveform_conv", [=, this] { ops_.waveform_conv(out, samples, filters, stride, gelu); },
       2 * out.numel() * filters.size(0)});
}

void Recorder::position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) {
  add({"position_conv", [=, this] { ops_.position_conv(x, filters, clips); },
       2 * clips.frames.sum().item<int64_t>() * filters.inputs * filters.outputs, operands_of(filters),
       bytes_of(filters.values)});
}

void Recorder::layer_norm(const at::Tensor& x, const Fusion& fusion) {
  add({.op = "layer_norm", .issue = [=, this] { ops_.layer_norm(x, fusion); }, .bytes = bytes_of(x)});
}

void Recorder::embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index,
                     const at::Tensor& positions, const at::Tensor& position) {
  add({.op = "embed",
       .issue = [=, this] { ops_.embed(out, table, index, positions, position); },
       .bytes = bytes_of(out)});
}

void Recorder::linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) {
  const int64_t rows = fusion.live_rows.defined() ? fusion.live_rows.item<int64_t>() : x.size(0);
  add({"linear", [=, this] { ops_.linear(out, x, weight, fusion); }, 2 * rows * weight.inputs * weight.outputs,
       operands_of(weight), bytes_of(weight.values)});
}

void Recorder::encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) {
  const auto frames = clips.frames[0].item<int64_t>();
  add({"encoder_attention", [=, this] { ops_.encoder_attention(out, qkv, clips); },
       4 * frames * (clips.queries > 0 ? clips.queries : frames) * out.size(1), type_of(qkv)});
}

void Recorder::store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) {
  add({.op = "store_cross",
       .issue = [=, this] { ops_.store_cross(cache, kv, clips); },
       .bytes = clips.frames[0].item<int64_t>() * frame_bytes(cache)});
}

void Recorder::plan_rows(const Rows& rows, const Sequences& sequences) {
  add({"plan_rows", [=, this, restore = rewind(sequences)] {
         restore();
         ops_.plan_rows(rows, sequences);
       }});
}

void Recorder::self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) {
  const int64_t values = (rows.position.sum().item<int64_t>() + rows.count.item<int64_t>()) * out.size(1);
  add({"self_attention", [=, this] { ops_.self_attention(out, qkv, cache, rows); }, 4 * values, Type::kF32,
       2 * values * cache.keys.element_size() / rows.beams});
}

void Recorder::cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) {
  const at::Tensor audio = rows.audio.narrow(0, 0, rows.count.item<int64_t>());
  const auto frames = cache.table.frames.index_select(0, audio).sum().item<int64_t>();
  add({"cross_attention", [=, this] { ops_.cross_attention(out, q, cache, rows); }, 4 * frames * out.size(1),
       Type::kF32, frames * frame_bytes(cache) / rows.beams});
}

void Recorder::choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) {
  add({.op = "choose_tokens",
       .issue =
           [=, this, restore = rewind(sequences)] {
             restore();
             ops_.choose_tokens(sequences, logits, rows);
           },
       .bytes = rows.logit_count.item<int64_t>() * bytes_of(logits[0])});
}

}  // namespace ws::bench
