#include "models/wav2vec2_stem.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <numeric>

namespace ws {
namespace {

constexpr int64_t kPieceSizes = 8;

void normalize(std::vector<float>& samples) {
  constexpr double kEpsilon = 1e-7;  // that of transformers' feature extractor
  const auto average = [&](const auto& term) {
    return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus(), term) /
           static_cast<double>(samples.size());
  };
  const double mean = average([](double x) { return x; });
  const double scale = 1 / std::sqrt(average([&](double x) { return (x - mean) * (x - mean); }) + kEpsilon);
  for (float& sample : samples) sample = static_cast<float>((sample - mean) * scale);
}

// The filters whose outputs are those of `filters` after group norm. A convolution is linear, so the mean and variance
// of each output follow from those of the few samples under it, and the outputs need no second pass.
at::Tensor with_group_norm(const at::Tensor& filters, const Norm& norm, std::span<float> samples, int64_t stride) {
  constexpr int64_t kBlock = 1024;  // rows that are widened at a time
  const int64_t taps = filters.size(0) - 1;
  const at::Tensor rows = at::from_blob(samples.data(), {std::ssize(samples)}, at::kFloat).unfold(0, taps, stride);
  const at::Tensor sums = at::zeros({taps}, at::kDouble);
  const at::Tensor products = at::zeros({taps, taps}, at::kDouble);
  for (const at::Tensor& block : rows.split(kBlock)) {
    const at::Tensor wide = block.to(at::kDouble);
    sums.add_(wide.sum(0));
    products.addmm_(wide.t(), wide);
  }
  const at::Tensor mean = sums / rows.size(0);
  const at::Tensor covariance = products / rows.size(0) - mean.outer(mean);

  const at::Tensor weights = filters.narrow(0, 0, taps);
  const at::Tensor variance = (covariance.mm(weights) * weights).sum(0).clamp_min(0);
  const at::Tensor scaled = weights * (norm.gain / (variance + kNormEpsilon).sqrt());
  return at::cat({scaled, norm.bias - mean.unsqueeze(0).mm(scaled)}).to(at::kFloat);
}

at::Tensor on_host(const at::Tensor& tensor) { return tensor.to(at::kCPU, at::kDouble); }

}  // namespace

Wav2Vec2Stem::Wav2Vec2Stem(const Wav2Vec2& model, bool graphs, GraphStats& stats)
    : model_(model),
      piece_(piece_frames(model.ops.device().is_cpu())),
      host_filters_(on_host(model.waveform_filters)),
      host_norm_{on_host(model.convolution_norms[0].gain), on_host(model.convolution_norms[0].bias)},
      filters_(model.waveform_filters.clone()),
      graphs_(model.ops.stream(), graphs, stats, [this](int64_t frames) { convolve(frames); }) {
  const std::vector<int64_t> lengths = model.config.lengths(piece_);
  samples_ = allocate({lengths[0]}, at::kFloat, model.ops.device());
  for (size_t i = 0; const auto& convolution : model.config.convolutions) {
    outputs_.push_back(allocate({lengths[++i], convolution.channels}, model.activation_dtype, model.ops.device()));
  }
  for (int64_t frames = piece_; frames > 0; frames -= piece_ / kPieceSizes) graphs_.prepare(frames);
}

void Wav2Vec2Stem::run(const at::Tensor& features, std::span<const float> samples) {
  const Wav2Vec2Config& config = model_.config;
  Stream& stream = model_.ops.stream();
  host_samples_.assign(samples.begin(), samples.end());
  if (config.normalize) normalize(host_samples_);
  if (config.group_norm) {
    const at::Tensor filters = with_group_norm(host_filters_, host_norm_, host_samples_, config.convolutions[0].stride);
    stream.upload(filters_.data_ptr(), filters.data_ptr(), filters.nbytes());
  }
  // A last piece's spare frames hear the samples of an earlier one, and are dropped.
  const int64_t step = piece_ / kPieceSizes;
  for (int64_t first = 0; first < features.size(0); first += piece_) {
    const int64_t frames = std::min(piece_, features.size(0) - first);
    stream.upload(samples_.data_ptr(), host_samples_.data() + first * config.hop_samples(),
                  config.lengths(frames).front() * sizeof(float));
    graphs_.run((frames + step - 1) / step * step);
    stream.launch_aten([&] { features.narrow(0, first, frames).copy_(outputs_.back().narrow(0, 0, frames)); });
  }
}

void Wav2Vec2Stem::convolve(int64_t frames) const {
  Ops& ops = model_.ops;
  const Wav2Vec2Config& config = model_.config;
  const std::vector<int64_t> lengths = config.lengths(frames);
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const auto& [channels, taps, stride] = config.convolutions[i];
    const at::Tensor out = outputs_[i].narrow(0, 0, lengths[i + 1]);
    if (i == 0) {
      ops.waveform_conv(out, samples_, filters_, stride, config.group_norm);
    } else {
      const at::Tensor& x = outputs_[i - 1];
      const Wav2Vec2::Product& filters = model_.convolutions[i - 1];
      ops.linear(out, x.as_strided({out.size(0), taps * x.size(1)}, {stride * x.size(1), 1}), filters,
                 {.norm = filters.input, .gelu = config.group_norm});
    }
    if (!config.group_norm) ops.layer_norm(out, {.norm = model_.convolution_norms[i], .gelu = true});
  }
}

}  // namespace ws
