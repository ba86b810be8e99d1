#include "kernels/backend.h"

#include <set>

#include "kernels/aten_threads.h"
#include "kernels/cpu/cpu_ops.h"
#include "kernels/cuda/device.h"
#include "kernels/reference/reference_ops.h"
#include "kernels/self_check.h"

namespace ws {
namespace {

// Only one of the two pools gets the threads: each spins between launches, and would take cores from the other.
void open_cpu(Backend& backend, const BackendOptions& options) {
  const bool fused = options.kernels == Kernels::kFused;
  set_aten_threads(fused ? 1 : options.threads);
  auto stream = std::make_unique<CpuStream>(fused ? options.threads : 1);
  if (!fused) {
    backend.ops = std::make_unique<ReferenceOps>(*stream, at::kCPU);
  } else if constexpr (WS_FUSED_CPU) {
    backend.ops = std::make_unique<CpuOps>(*stream, cpu::default_isa());
  } else {
    throw std::runtime_error("this build has no fused CPU kernels, because Highway was not found");
  }
  backend.stream = std::move(stream);
}

#if WS_CUDA
// Everything outside this build that a kernel's verdict may depend on.
std::string gpu_identity() {
  const CudaReport& report = cuda_report();
  std::string identity = describe(report.gpus.front()) + ", driver for CUDA " + report.driver;
  for (const auto& [library, version] : report.libraries) identity += c10::str(", ", library, " ", version);
  return identity;
}

void open_cuda(Backend& backend, const BackendOptions& options, Precision precision) {
  set_aten_threads(options.threads);
  backend.stream = make_cuda_stream();
  if (options.kernels != Kernels::kFused) {
    backend.ops = make_cuda_reference_ops(*backend.stream);
    return;
  }
  backend.ops = make_cuda_ops(*backend.stream);
  // Beside a quantised precision, the probe's exact path and the layers that a plan spares are in 16 bits.
  for (const Precision used : std::set{precision, backend.ops->float_precision(precision)}) {
    backend.ops = checked_ops(std::move(backend.ops), {.device = gpu_identity(), .precision = used});
  }
}
#endif

}  // namespace

Backend::Backend(const BackendOptions& options) {
  const Precision precision = options.precision ? *options.precision : default_precision(options.device);
  check_precision(options.device, precision);  // which also refuses a GPU that cannot be used
#if WS_CUDA
  if (options.device == DeviceKind::kCuda) {
    open_cuda(*this, options, precision);
    return;
  }
#endif
  open_cpu(*this, options);
}

}  // namespace ws
