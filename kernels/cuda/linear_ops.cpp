// Products and convolutions: our passes before and after the library's call, wherever it cannot do the work itself.
#include "kernels/cuda/cuda_ops.h"
#include "kernels/cuda/views.h"

namespace ws {

using namespace cuda;

namespace {

Weight with_fp32_bias(Weight weight) {
  if (weight.bias.defined()) weight.fp32_bias = weight.bias.to(at::kFloat);
  return weight;
}

void check_width(int64_t inputs, Precision precision) {
  const int step = is_quantized(precision) ? kRotation : kWidthStep;
  if (inputs % step == 0 && inputs <= kMaxWidth) return;
  throw std::runtime_error(c10::str("the CUDA ", name(precision), " kernels need widths that are multiples of ", step,
                                    ", up to ", kMaxWidth, ", but a layer has ", inputs, " inputs"));
}

// fp8 sums keep the bits that their operands justify, at half the traffic. fp16 would overflow before scaling.
at::ScalarType sum_dtype(Precision precision) {
  if (precision == Precision::kInt8) return at::kInt;
  return precision == Precision::kFp8 ? at::kBFloat16 : at::kFloat;
}

Input input_of(const at::Tensor& x, const Fusion& fusion) {
  return {.x = overlapping_rows(x),
          .rows = size(x, 0),
          .width = size(x, 1),
          .gain = aligned<float>(fusion.norm.gain),
          .shift = aligned<float>(fusion.norm.bias),
          .live_rows = pointer<int32_t>(fusion.live_rows)};
}

}  // namespace

Weight CudaOps::pack_linear(const at::Tensor& matrix, const at::Tensor& bias, Precision precision) {
  static_assert(ReferenceOps::kOutputStep % kLibraryAlignment == 0);
  check_width(matrix.size(1), precision);
  return with_fp32_bias(packer_.pack_linear(matrix, bias, precision));
}

// The shape stays [outputs, channels, 3], with the channels adjacent in memory.
Weight CudaOps::pack_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) {
  check_width(filters.size(1), precision);
  Weight weight = with_fp32_bias(packer_.pack_conv(filters, bias, precision));
  weight.values = weight.values.transpose(1, 2).contiguous().transpose(1, 2);
  return weight;
}

Weight CudaOps::pack_position_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) {
  return packer_.pack_position_conv(filters, bias, precision);
}

std::pair<at::Tensor, at::Tensor> CudaOps::operands(const at::Tensor& x, const Input& input, Precision precision) {
  const at::ScalarType dtype = operand_dtype(precision);
  if (x.scalar_type() == dtype && input.gain == nullptr && x.is_contiguous()) return {x, {}};
  const at::Tensor values = operands_.take(x.sizes(), dtype, device_);
  const at::Tensor scales = is_quantized(precision) ? scales_.take({input.rows}, at::kFloat, device_) : at::Tensor();
  prepare_operands(queue_(), input, matrix(values), pointer<float>(scales));
  return {values, scales};
}

void CudaOps::linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) {
  stream_.launch_aten([=, this] {
    const Input input = input_of(x, fusion);
    Output output{.out = matrix(out),
                  .rows = input.rows,
                  .columns = size(out, 1),
                  .column_scales = aligned<float>(weight.scales),
                  .bias = aligned<float>(weight.fp32_bias),
                  .gelu = fusion.gelu,
                  .residual = fusion.residual,
                  .live_rows = input.live_rows};
    const Matrix weights = matrix(weight.values);
    if (fits_thin_product(input, weights.type)) return thin_product(queue_(), input, weights, output);

    // The library can write `out` itself if no scales come between and its rows need no padding.
    const int64_t padded = weight.values.size(0);
    const bool is_wide = out.scalar_type() == at::kFloat;
    const bool direct = !is_quantized(weight.precision) && padded == weight.outputs &&
                        (is_wide || output.out.type == weights.type) && !(fusion.gelu && fusion.residual);
    const auto [values, scales] = operands(x, input, weight.precision);
    const at::Tensor sums = direct ? out : sums_.take({input.rows, padded}, sum_dtype(weight.precision), device_);
    libraries_.multiply({.out = sums.data_ptr(),
                         .x = values.data_ptr(),
                         .weight = weights.data,
                         .bias = direct ? aligned(is_wide ? weight.fp32_bias : weight.bias) : nullptr,
                         .rows = input.rows,
                         .inputs = input.width,
                         .outputs = padded,
                         .operands = values.scalar_type(),
                         .result = sums.scalar_type(),
                         .accumulate = direct && fusion.residual});
    if (direct && !fusion.gelu) return;
    if (direct) output.bias = nullptr;
    finish_product(queue_(), matrix(sums), pointer<float>(scales), output);
  });
}

void CudaOps::conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) {
  stream_.launch_aten([=, this] {
    const Input input{.x = matrix(x), .rows = size(x, 0) * size(x, 1), .width = size(x, 2)};
    const at::Tensor values = operands(x, input, filters.precision).first;
    TORCH_CHECK(out.dtype() == values.dtype(), "a ", values.dtype(), " convolution cannot write ", out.dtype());
    const Output output{.out = matrix(out),
                        .rows = size(out, 0) * size(out, 1),
                        .columns = size(out, 2),
                        .bias = aligned<float>(filters.fp32_bias),
                        .gelu = true};
    libraries_.convolve({.out = output.out.data,
                         .x = values.data_ptr(),
                         .filters = aligned(filters.values.transpose(1, 2)),
                         .clips = x.size(0),
                         .frames = x.size(1),
                         .channels = x.size(2),
                         .outputs = filters.outputs,
                         .stride = stride,
                         .dtype = values.scalar_type()});
    finish_product(queue_(), output.out, nullptr, output);
  });
}

// These two are a few percent of wav2vec2's work, and are left to ATen.
void CudaOps::waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters, int64_t stride,
                            bool gelu) {
  packer_.waveform_conv(out, samples, filters, stride, gelu);
}

void CudaOps::position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) {
  packer_.position_conv(x, filters, clips);
}

// The passes before and after a product, with none between. The first holds a whole row before it writes any of it.
void CudaOps::layer_norm(const at::Tensor& x, const Fusion& fusion) {
  stream_.launch_aten([=, this] {
    const Input input = input_of(x, fusion);
    prepare_operands(queue_(), input, input.x, nullptr);
    if (!fusion.gelu) return;
    finish_product(
        queue_(), input.x, nullptr,
        {.out = input.x, .rows = input.rows, .columns = input.width, .gelu = true, .live_rows = input.live_rows});
  });
}

}  // namespace ws
