// The plain ATen twin of every op, for any device: the baseline's kernels, and the oracle of the fused ones.
// No op reads a tensor's values on the host, so that all of them can be captured.
#pragma once

#include "kernels/ops.h"

namespace ws {

class ReferenceOps : public Ops {
 public:
  // Packed matrices are [outputs, inputs], with zero rows up to a multiple of this, as tensor cores need.
  static constexpr int64_t kOutputStep = 16;

  // `beside_quantized` is the float precision that goes with int8 and fp8: fp16 on a GPU that lacks bf16.
  ReferenceOps(Stream& stream, at::Device device, Precision beside_quantized = Precision::kBf16);

  std::string name() const override { return "reference"; }
  at::Device device() const override { return device_; }
  Stream& stream() override { return stream_; }
  bool prefers_packed_rows() const override { return false; }
  Precision float_precision(Precision precision) const override {
    return is_quantized(precision) ? beside_quantized_ : precision;
  }

  Weight pack_linear(const at::Tensor& matrix, const at::Tensor& bias, Precision precision) override;
  Weight pack_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) override;
  Weight pack_position_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) override;
  Weight pack_mel(const at::Tensor& filters) override;

  void mel(const at::Tensor& features, const Audio& audio, const Weight& filters) override;
  void conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) override;
  void waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters, int64_t stride,
                     bool gelu) override;
  void position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) override;
  void layer_norm(const at::Tensor& x, const Fusion& fusion) override;
  void embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index, const at::Tensor& positions,
             const at::Tensor& position) override;
  void linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) override;
  void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) override;
  void store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) override;
  void plan_rows(const Rows& rows, const Sequences& sequences) override;
  void self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) override;
  void cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) override;
  void choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) override;

 private:
  Weight pack_float(const at::Tensor& values, const at::Tensor& bias, Precision precision) const;

  Stream& stream_;
  at::Device device_;
  Precision beside_quantized_;
  at::Tensor hadamard_;  // [kRotation, kRotation], orthonormal
  at::Tensor fourier_;   // [kFftSize, kFftBins * 2]: real and imaginary parts, under the Hann window
};

// Ops::encoder_attention with the scores and their softmax written out, as in transformers' eager attention. It shows
// what fusing them gains, beside the ops of any back end.
void unfused_encoder_attention(Stream& stream, const at::Tensor& out, const at::Tensor& qkv, const Clips& clips);

}  // namespace ws
