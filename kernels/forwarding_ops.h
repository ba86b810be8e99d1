// Ops that pass each call on to other ops: the base of those that replace or watch a few.
#pragma once

#include "kernels/ops.h"

namespace ws {

// What can be replaced on its own. Ops that share a private layout count as one: each pack_ op goes with the op that
// reads its Weight, and store_cross with cross_attention.
enum class Kernel {
  kMel,
  kConvGelu,
  kWaveformConv,
  kPositionConv,
  kLayerNorm,
  kEmbed,
  kLinear,
  kEncoderAttention,
  kPlanRows,
  kSelfAttention,
  kCrossAttention,
  kChooseTokens,
};

class ForwardingOps : public Ops {
 public:
  std::string name() const override { return ops(Kernel::kLinear).name(); }
  at::Device device() const override { return ops(Kernel::kLinear).device(); }
  Stream& stream() override { return ops(Kernel::kLinear).stream(); }
  bool prefers_packed_rows() const override {
    return ops(Kernel::kSelfAttention).prefers_packed_rows() && ops(Kernel::kCrossAttention).prefers_packed_rows();
  }
  Precision float_precision(Precision precision) const override {
    return ops(Kernel::kLinear).float_precision(precision);
  }

  Weight pack_linear(const at::Tensor& matrix, const at::Tensor& bias, Precision precision) override {
    return ops(Kernel::kLinear).pack_linear(matrix, bias, precision);
  }
  Weight pack_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) override {
    return ops(Kernel::kConvGelu).pack_conv(filters, bias, precision);
  }
  Weight pack_position_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) override {
    return ops(Kernel::kPositionConv).pack_position_conv(filters, bias, precision);
  }
  Weight pack_mel(const at::Tensor& filters) override { return ops(Kernel::kMel).pack_mel(filters); }

  void mel(const at::Tensor& features, const Audio& audio, const Weight& filters) override {
    ops(Kernel::kMel).mel(features, audio, filters);
  }
  void conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) override {
    ops(Kernel::kConvGelu).conv_gelu(out, x, filters, stride);
  }
  void waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters, int64_t stride,
                     bool gelu) override {
    ops(Kernel::kWaveformConv).waveform_conv(out, samples, filters, stride, gelu);
  }
  void position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) override {
    ops(Kernel::kPositionConv).position_conv(x, filters, clips);
  }
  void layer_norm(const at::Tensor& x, const Fusion& fusion) override { ops(Kernel::kLayerNorm).layer_norm(x, fusion); }
  void embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index, const at::Tensor& positions,
             const at::Tensor& position) override {
    ops(Kernel::kEmbed).embed(out, table, index, positions, position);
  }
  void linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) override {
    ops(Kernel::kLinear).linear(out, x, weight, fusion);
  }
  void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) override {
    ops(Kernel::kEncoderAttention).encoder_attention(out, qkv, clips);
  }
  void store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) override {
    ops(Kernel::kCrossAttention).store_cross(cache, kv, clips);
  }
  void plan_rows(const Rows& rows, const Sequences& sequences) override {
    ops(Kernel::kPlanRows).plan_rows(rows, sequences);
  }
  void self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) override {
    ops(Kernel::kSelfAttention).self_attention(out, qkv, cache, rows);
  }
  void cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) override {
    ops(Kernel::kCrossAttention).cross_attention(out, q, cache, rows);
  }
  void choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) override {
    ops(Kernel::kChooseTokens).choose_tokens(sequences, logits, rows);
  }

 protected:
  virtual Ops& ops(Kernel kernel) const = 0;
};

}  // namespace ws
