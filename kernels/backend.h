// A device's stream, with one set of ops on it.
#pragma once

#include <memory>
#include <optional>

#include "kernels/devices.h"
#include "kernels/ops.h"

namespace ws {

enum class Kernels { kFused, kReference };

struct BackendOptions {
  DeviceKind device = DeviceKind::kCpu;
  Kernels kernels = Kernels::kFused;
  int threads = 1;
  std::optional<Precision> precision;  // that the models will have, if not the device's default
};

struct Backend {
  // Throws if the device or the precision cannot be used. On first use of a GPU, checks the fused kernels against
  // their twins. Also sets ATen's thread count for the calling thread, and CUDA arithmetic for the process.
  explicit Backend(const BackendOptions& options);

  std::unique_ptr<Stream> stream;
  std::unique_ptr<Ops> ops;
};

}  // namespace ws
