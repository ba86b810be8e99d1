// The fused CPU back end: cuts each op into tasks for the thread team, which run the kernels of kernels.h.
#pragma once

#include "graphs/cpu_stream.h"
#include "kernels/cpu/kernels.h"
#include "kernels/ops.h"

namespace ws {

class CpuOps final : public Ops {
 public:
  CpuOps(CpuStream& stream, const cpu::Isa& isa);

  std::string name() const override { return "fused " + std::string(isa_.name); }
  at::Device device() const override { return at::kCPU; }
  Stream& stream() override { return stream_; }
  bool prefers_packed_rows() const override { return true; }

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
  // Launches body(rows) over blocks of the first `rows`, or of the first `*live_rows` if that is defined.
  void launch_rows(int64_t rows, const at::Tensor& live_rows, std::function<void(cpu::Range)> body);
  void launch_product(const at::Tensor& out, const at::Tensor& x, const at::Tensor& x_scales, const Weight& weight,
                      const Fusion& fusion);
  void launch_thin_product(const at::Tensor& out, const at::Tensor& x, const cpu::PrepareArgs& preparation,
                           const Weight& weight, const Fusion& fusion);

  CpuStream& stream_;
  cpu::Isa isa_;
  cpu::ProductKernels product_;
  cpu::EncoderKernels encoder_;
  cpu::CrossKernels cross_;

  // Memory that lives from one launch of an op to its next. Each grows when asked for more, and the graphs that were
  // captured before keep the old one.
  class Scratch {
   public:
    at::Tensor take(at::IntArrayRef shape, at::ScalarType dtype);

   private:
    at::Tensor bytes_;
  };
  Scratch operands_;
  Scratch scales_;
  Weight fourier_basis_;
};

}  // namespace ws
