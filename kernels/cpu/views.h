// From tensors to the pointers and sizes that the kernels take.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/operands.h"
#include "kernels/tensor_type.h"

namespace ws::cpu {

// Null for an undefined tensor.
template <class T>
T* pointer(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.data_ptr<T>() : nullptr;
}

// The address of tensor[i][j].
inline void* address(const at::Tensor& tensor, int64_t i, int64_t j = 0) {
  return static_cast<char*>(tensor.data_ptr()) + (i * tensor.stride(0) + j * tensor.stride(1)) * tensor.element_size();
}

// A two-dimensional tensor from [row][column] on.
inline Matrix matrix(const at::Tensor& tensor, int64_t row = 0, int64_t column = 0) {
  return {address(tensor, row, column), tensor.stride(0), type_of(tensor)};
}

inline ProductArgs product_args(const Matrix& out, const Matrix& x, const Weight& weight, const Fusion& fusion = {}) {
  return {.x = x,
          .weights = static_cast<const uint32_t*>(weight.values.data_ptr()),
          .scales = pointer<float>(weight.scales),
          .sums = pointer<int32_t>(weight.sums),
          .bias = pointer<float>(weight.bias),
          .words = weight.values.size(1),
          .outputs = weight.outputs,
          .out = out,
          .gelu = fusion.gelu,
          .residual = fusion.residual};
}

}  // namespace ws::cpu
