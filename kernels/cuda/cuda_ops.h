// The ops as our own CUDA kernels around NVIDIA's libraries. ReferenceOps can read its weights and caches, so any one
// op can be replaced by its twin.
#pragma once

#include <functional>
#include <vector>

#include "kernels/cuda/kernels.h"
#include "kernels/cuda/libraries.h"
#include "kernels/reference/reference_ops.h"

namespace ws {

class CudaOps final : public Ops {
 public:
  // `queue` is asked at each launch, as a capture has a handle of its own. `stream` and `libraries` outlive the ops.
  CudaOps(Stream& stream, at::Device device, std::function<cuda::Queue()> queue, cuda::Libraries& libraries);

  std::string name() const override { return "cuda sm_" + std::to_string(queue_().capability); }
  at::Device device() const override { return device_; }
  Stream& stream() override { return stream_; }
  bool prefers_packed_rows() const override { return true; }
  Precision float_precision(Precision precision) const override { return packer_.float_precision(precision); }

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
  // Memory that holds nothing between ops. A buffer that is outgrown is kept, since a graph may have its address.
  class Scratch {
   public:
    at::Tensor take(at::IntArrayRef shape, at::ScalarType dtype, at::Device device);

   private:
    std::vector<at::Tensor> buffers_;
  };

  // x as the operands of a product, and the scales of their rows if they are quantised.
  std::pair<at::Tensor, at::Tensor> operands(const at::Tensor& x, const cuda::Input& input, Precision precision);

  Stream& stream_;
  at::Device device_;
  std::function<cuda::Queue()> queue_;
  cuda::Libraries& libraries_;
  ReferenceOps packer_;
  at::Tensor partials_;  // these two as in cuda::CrossAttentionArgs
  at::Tensor arrivals_;
  Scratch operands_;
  Scratch scales_;
  Scratch sums_;
};

}  // namespace ws
