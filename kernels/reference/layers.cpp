// Features, convolutions, embeddings and matrix products.
#include <ATen/ops/_convolution.h>
#include <ATen/ops/_int_mm.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/fft_rfft.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hann_window.h>
#include <ATen/ops/kron.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/view_as_real.h>

#include <cmath>

#include "kernels/reference/helpers.h"
#include "kernels/reference/reference_ops.h"

namespace ws {
namespace {

using reference::iota;
using reference::pad_rows;
using reference::quantize;

at::Tensor hadamard_matrix() {
  const at::Tensor two = at::tensor({1.0F, 1.0F, 1.0F, -1.0F}).view({2, 2});
  at::Tensor matrix = two;
  while (matrix.size(0) < kRotation) matrix = at::kron(two, matrix);
  return matrix / std::sqrt(kRotation);
}

// The transform as a matrix, because cuFFT makes its plans on first use, which a capture does not allow.
at::Tensor fourier_matrix() {
  return at::view_as_real(at::fft_rfft(at::hann_window(kFftSize, at::kDouble).diag())).flatten(1).to(at::kFloat);
}

at::Tensor rotate(const at::Tensor& x, const at::Tensor& hadamard) {
  return x.to(at::kFloat).reshape({-1, kRotation}).mm(hadamard).view(x.sizes());
}

at::Tensor quantized_product(const at::Tensor& x, const Weight& weight) {
  const auto [values, scales] = quantize(x, weight.values.scalar_type());
  const int64_t row_step = x.is_cpu() ? 1 : 32;  // on CUDA, _int_mm refuses 16 rows or fewer
  const at::Tensor sums = weight.precision == Precision::kInt8
                              ? at::_int_mm(pad_rows(values, row_step), weight.values.t()).to(at::kFloat)
                              : at::linear(values.to(at::kFloat), weight.values.to(at::kFloat));
  const at::Tensor y = (sums.narrow(0, 0, x.size(0)) * scales * weight.scales).narrow(1, 0, weight.outputs);
  return weight.bias.defined() ? y + weight.bias : y;
}

// conv1d of x [clips, frames, channels], except that cuDNN may not use TF32. Returns the same order of dimensions.
at::Tensor convolve(const at::Tensor& x, const Weight& filters, int64_t stride) {
  const at::Tensor& values = filters.values;
  return at::_convolution(x.to(values.dtype()).transpose(1, 2), values, filters.bias, {stride},
                          /*padding=*/{values.size(2) / 2}, /*dilation=*/{1}, /*transposed=*/false,
                          /*output_padding=*/{0}, /*groups=*/x.size(2) / values.size(1), /*benchmark=*/false,
                          /*deterministic=*/false, /*cudnn_enabled=*/true, /*allow_tf32=*/false)
      .transpose(1, 2);
}

at::Tensor normalized(const at::Tensor& x, const Norm& norm) {
  if (!norm.bias.defined()) return x * norm.gain;
  return at::layer_norm(x.to(at::kFloat), {x.size(1)}, norm.gain, norm.bias, kNormEpsilon);
}

}  // namespace

ReferenceOps::ReferenceOps(Stream& stream, at::Device device, Precision beside_quantized)
    : stream_(stream),
      device_(device),
      beside_quantized_(beside_quantized),
      hadamard_(hadamard_matrix().to(device)),
      fourier_(fourier_matrix().to(device)) {}

Weight ReferenceOps::pack_float(const at::Tensor& values, const at::Tensor& bias, Precision precision) const {
  const auto own_copy = [&](const at::Tensor& x) { return x.to(device_, operand_dtype(precision), false, true); };
  return {.inputs = values.size(1),
          .outputs = values.size(0),
          .precision = precision,
          .values = own_copy(values),
          .bias = bias.defined() ? own_copy(bias) : bias};
}

Weight ReferenceOps::pack_linear(const at::Tensor& matrix, const at::Tensor& bias, Precision precision) {
  Weight weight = pack_float(pad_rows(matrix, kOutputStep).contiguous(), bias,
                             is_quantized(precision) ? Precision::kFp32 : precision);
  weight.outputs = matrix.size(0);
  if (!is_quantized(precision)) return weight;
  weight.precision = precision;
  if (matrix.scalar_type() == at::kChar) {
    weight.scales = weight.values.new_zeros({weight.values.size(0)});
    weight.values = weight.values.to(at::kChar);
    return weight;
  }
  std::tie(weight.values, weight.scales) = quantize(rotate(weight.values, hadamard_), operand_dtype(precision));
  weight.scales = weight.scales.flatten();
  return weight;
}

Weight ReferenceOps::pack_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) {
  return pack_float(filters, bias, precision);
}

Weight ReferenceOps::pack_position_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) {
  return pack_float(filters, bias, precision);
}

Weight ReferenceOps::pack_mel(const at::Tensor& filters) { return pack_float(filters, {}, Precision::kFp32); }

void ReferenceOps::mel(const at::Tensor& features, const Audio& audio, const Weight& filters) {
  stream_.launch_aten([=, fourier = fourier_] {
    const int64_t frames = features.size(1);
    const auto field = [&](size_t offset) {
      return audio.windows.select(1, offset / sizeof(float)).reshape({-1, 1, 1});
    };
    const at::Tensor pieces = audio.samples.unfold(1, kFftSize, kHopSize).narrow(1, 0, frames);
    const at::Tensor power = pieces.contiguous().matmul(fourier).square().unflatten(2, {kFftBins, 2}).sum(3);
    const at::Tensor logs = at::linear(power, filters.values).clamp_min(kMelFloor).log10();
    const at::Tensor peak = logs.amax({1, 2}, true).maximum(field(offsetof(MelWindow, peak)));
    const at::Tensor kept = iota(frames, logs).view({1, -1, 1}) < field(offsetof(MelWindow, kept_frames));
    features.copy_(at::where(kept, (logs.maximum(peak - kMelRange) + 4) / 4, field(offsetof(MelWindow, pad_value))));
  });
}

void ReferenceOps::conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) {
  stream_.launch_aten([=] { out.copy_(at::gelu(convolve(x, filters, stride))); });
}

void ReferenceOps::waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters,
                                 int64_t stride, bool gelu) {
  stream_.launch_aten([=] {
    const int64_t taps = filters.size(0) - 1;
    at::Tensor y =
        at::addmm(filters[taps], samples.unfold(0, taps, stride).narrow(0, 0, out.size(0)), filters.narrow(0, 0, taps));
    out.copy_(gelu ? at::gelu_(y) : y);
  });
}

void ReferenceOps::position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) {
  stream_.launch_aten([=] {
    const auto [row, live] = reference::clip_rows(clips);
    const at::Tensor padded = at::where(live.unsqueeze(1), x.index_select(0, row), 0);
    const at::Tensor y = convolve(padded.view({-1, clips.max_frames, x.size(1)}), filters, 1);
    reference::put_where(x, row, padded + at::gelu(y.narrow(1, 0, clips.max_frames)).flatten(0, 1), live);
  });
}

void ReferenceOps::layer_norm(const at::Tensor& x, const Fusion& fusion) {
  stream_.launch_aten([=] {
    at::Tensor y = normalized(x, fusion.norm);
    x.copy_(fusion.gelu ? at::gelu_(y) : y);
  });
}

void ReferenceOps::embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index,
                         const at::Tensor& positions, const at::Tensor& position) {
  stream_.launch_aten([=] {
    out.copy_(table.index_select(0, index));
    if (positions.defined()) out.add_(positions.index_select(0, position));
  });
}

void ReferenceOps::linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) {
  stream_.launch_aten([=, hadamard = hadamard_] {
    at::Tensor y = fusion.norm.gain.defined() ? normalized(x, fusion.norm) : x;
    y = is_quantized(weight.precision)
            ? quantized_product(rotate(y, hadamard), weight)
            : at::linear(y.to(weight.values.dtype()), weight.values.narrow(0, 0, weight.outputs), weight.bias);
    if (fusion.gelu) at::gelu_(y);
    if (fusion.residual) {
      out.add_(y);
    } else {
      out.copy_(y);
    }
  });
}

}  // namespace ws
