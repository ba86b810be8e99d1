// The fused CPU ops, with a fault planted in one of them.
#pragma once

#include "kernels/cpu/cpu_ops.h"
#include "kernels/self_check/routed_ops.h"

namespace ws::test {

class FaultyOps final : public check::RoutedOps {
 public:
  // Gets the output that the faulty op has just written.
  using Fault = std::function<void(const at::Tensor&)>;

  // Spoils the first row alone.
  static void shift_first_row(const at::Tensor& out) { out.view({-1, out.size(-1)})[0].add_(1); }

  FaultyOps(CpuStream& stream, std::string faulty_op, Fault fault = shift_first_row)
      : RoutedOps(std::make_unique<CpuOps>(stream, cpu::default_isa()), nullptr, {}),
        faulty_op_(std::move(faulty_op)),
        fault_(std::move(fault)) {}

  std::string name() const override { return "faulty"; }

  Weight pack_linear(const at::Tensor& matrix, const at::Tensor& bias, Precision precision) override {
    return RoutedOps::pack_linear(packed("pack_linear", matrix), bias, precision);
  }
  Weight pack_conv(const at::Tensor& filters, const at::Tensor& bias, Precision precision) override {
    return RoutedOps::pack_conv(packed("pack_conv", filters), bias, precision);
  }
  Weight pack_mel(const at::Tensor& filters) override { return RoutedOps::pack_mel(packed("pack_mel", filters)); }

  void mel(const at::Tensor& features, const Audio& audio, const Weight& filters) override {
    RoutedOps::mel(features, audio, filters);
    after("mel", features);
  }
  void conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) override {
    RoutedOps::conv_gelu(out, x, filters, stride);
    after("conv_gelu", out);
  }
  void waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters, int64_t stride,
                     bool gelu) override {
    RoutedOps::waveform_conv(out, samples, filters, stride, gelu);
    after("waveform_conv", out);
  }
  void position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) override {
    RoutedOps::position_conv(x, filters, clips);
    after("position_conv", x);
  }
  void layer_norm(const at::Tensor& x, const Fusion& fusion) override {
    RoutedOps::layer_norm(x, fusion);
    after("layer_norm", x);
  }
  void embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index, const at::Tensor& positions,
             const at::Tensor& position) override {
    RoutedOps::embed(out, table, index, positions, position);
    after("embed", out);
  }
  void linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) override {
    RoutedOps::linear(out, x, weight, fusion);
    after("linear", out);
  }
  void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) override {
    RoutedOps::encoder_attention(out, qkv, clips);
    after("encoder_attention", out);
  }
  void store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) override {
    RoutedOps::store_cross(cache, packed("store_cross", kv), clips);
  }
  void plan_rows(const Rows& rows, const Sequences& sequences) override {
    RoutedOps::plan_rows(rows, sequences);
    after("plan_rows", rows.token);
  }
  void self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) override {
    RoutedOps::self_attention(out, qkv, cache, rows);
    after("self_attention", out);
  }
  void cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) override {
    RoutedOps::cross_attention(out, q, cache, rows);
    after("cross_attention", out);
  }
  void choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) override {
    RoutedOps::choose_tokens(sequences, logits, rows);
    after("choose_tokens", sequences.tokens);
  }

 private:
  // Ops that write a private layout get the order of their input wrong instead.
  at::Tensor packed(std::string_view op, const at::Tensor& input) const {
    return op == faulty_op_ ? input.roll(1, 0) : input;
  }

  void after(std::string_view op, const at::Tensor& out) {
    if (op == faulty_op_) stream().launch_aten([fault = fault_, out] { fault(out); });
  }

  std::string faulty_op_;
  Fault fault_;
};

}  // namespace ws::test
