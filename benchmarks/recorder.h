// Ops that note the calls which a real engine makes, with their cost, so that any of them can be timed alone.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/forwarding_ops.h"
#include "kernels/matrix.h"

namespace ws::bench {

struct Call {
  std::string op;
  std::function<void()> issue;  // may be repeated
  int64_t operations = 0;
  Type operands = Type::kF32;
  int64_t bytes = 0;  // of weights and caches, which have to come from memory
};

// For the CPU, and an engine without graphs.
class Recorder final : public ForwardingOps {
 public:
  explicit Recorder(Ops& ops) : ops_(ops) {}

  // The calls that `work` makes.
  std::vector<Call> record(const std::function<void()>& work);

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
  Ops& ops(Kernel /*kernel*/) const override { return ops_; }
  void add(Call call);
  // Launches a return to the sequences' present state.
  std::function<void()> rewind(const Sequences& sequences);

  Ops& ops_;
  std::vector<Call> calls_;
};

}  // namespace ws::bench
