#include "models/packer.h"

#include <ATen/ops/cat.h>

#include "kernels/memory.h"

namespace ws {
namespace {

at::Tensor join(const std::vector<at::Tensor>& matrices) {
  const at::Tensor& first = matrices.front();
  if (matrices.size() == 1) return first;
  // Not from the heap, where temporaries this large would leave holes that stay resident.
  at::Tensor joined = allocate({std::ssize(matrices) * first.size(0), first.size(1)}, first.scalar_type());
  return at::cat_out(joined, matrices);
}

}  // namespace

at::Tensor Packer::read(const std::string& name, at::IntArrayRef shape, Precision held) const {
  return source_(name, shape, false, held);
}

at::Tensor Packer::copy(const std::string& name, at::IntArrayRef shape, Precision held) const {
  return allocate(shape, operand_dtype(held), ops_.device()).copy_(read(name, shape, held));
}

Int8Matrix Packer::as_int8(const std::string& name, const at::Tensor& matrix) const {
  if (matrix.is_floating_point()) return Int8Matrix::quantize(matrix);
  return {matrix, read(scales_name(name), {matrix.size(0)})};
}

Int8Matrix Packer::read_int8(const std::string& name, at::IntArrayRef shape) const {
  return as_int8(name, source_(name, shape, false, Precision::kInt8));
}

Norm Packer::norm(const std::string& name, int64_t width) const {
  return {copy(name + ".weight", {width}), copy(name + ".bias", {width})};
}

Weight Packer::product(const std::string& product, const std::vector<std::string>& names, at::IntArrayRef shape,
                       const at::Tensor& bias) const {
  std::vector<at::Tensor> matrices;
  matrices.reserve(names.size());
  for (const std::string& name : names) matrices.push_back(source_(name, shape, false, precision(product)));
  if (std::ranges::all_of(matrices, [](const at::Tensor& matrix) { return matrix.is_floating_point(); })) {
    return ops_.pack_linear(join(matrices), bias, precision(product));
  }
  std::vector<at::Tensor> scales;
  for (size_t i = 0; i < names.size(); ++i) {
    const Int8Matrix part = as_int8(names[i], matrices[i]);
    matrices[i] = part.values;
    scales.push_back(part.scales);
  }
  return Int8Matrix{join(matrices), at::cat(scales)}.pack(ops_, bias);
}

}  // namespace ws
