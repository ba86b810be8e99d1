#include "kernels/memory.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>
#include <c10/util/accumulate.h>
#include <sys/mman.h>

#include <stdexcept>

namespace ws {
namespace {

constexpr size_t kSmallestMapping = size_t{64} << 10;
constexpr size_t kHugePage = size_t{2} << 20;

at::Tensor map_zeros(at::IntArrayRef shape, at::ScalarType dtype, at::Device device, int advice) {
  const auto options = at::TensorOptions(device).dtype(dtype);
  const size_t bytes = c10::multiply_integers(shape) * c10::elementSize(dtype);
  if (!device.is_cpu() || bytes < kSmallestMapping) return at::zeros(shape, options);

  const size_t alignment = bytes < kHugePage ? 1 : kHugePage;
  const size_t mapped = bytes + alignment - 1;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::runtime_error(c10::str("out of memory: cannot allocate ", bytes >> 20, " MB"));
  void* data = mapping;
  size_t space = mapped;
  std::align(alignment, bytes, data, space);
  madvise(data, bytes / kHugePage * kHugePage, advice);
  return at::from_blob(data, shape, [mapping, mapped](void*) { munmap(mapping, mapped); }, options);
}

}  // namespace

at::Tensor allocate(at::IntArrayRef shape, at::ScalarType dtype, at::Device device) {
  return map_zeros(shape, dtype, device, MADV_HUGEPAGE);
}

at::Tensor allocate_sparse(at::IntArrayRef shape, at::ScalarType dtype, at::Device device) {
  return map_zeros(shape, dtype, device, MADV_NOHUGEPAGE);
}

}  // namespace ws
