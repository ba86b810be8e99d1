// Ops that take some kernels from one back end and the rest from its twin.
#pragma once

#include <array>
#include <memory>
#include <set>
#include <string_view>

#include "kernels/forwarding_ops.h"

namespace ws::check {

using ws::Kernel;

inline constexpr std::array<std::string_view, 12> kKernelNames = {
    "mel",    "conv_gelu",         "waveform_conv", "position_conv",  "layer_norm",      "embed",
    "linear", "encoder_attention", "plan_rows",     "self_attention", "cross_attention", "choose_tokens"};

inline std::string kernel_name(Kernel kernel) { return std::string(kKernelNames[static_cast<size_t>(kernel)]); }

class RoutedOps : public ForwardingOps {
 public:
  // Both back ends launch on the same stream.
  RoutedOps(std::unique_ptr<Ops> fused, std::unique_ptr<Ops> twin, std::set<Kernel> replaced)
      : fused_(std::move(fused)), twin_(std::move(twin)), replaced_(std::move(replaced)) {}

  std::string name() const override {
    std::string names;
    for (const Kernel kernel : replaced_) names += (names.empty() ? "" : ", ") + kernel_name(kernel);
    return fused_->name() + " (" + twin_->name() + " for " + names + ")";
  }

 private:
  Ops& ops(Kernel kernel) const override { return replaced_.contains(kernel) ? *twin_ : *fused_; }

  std::unique_ptr<Ops> fused_;
  std::unique_ptr<Ops> twin_;
  std::set<Kernel> replaced_;
};

}  // namespace ws::check
