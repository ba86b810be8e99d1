// From tensors to the pointers and sizes that the kernels take. A layout that they cannot take is refused here, since
// on the device it would be a fault that names nothing.
#pragma once

#include "kernels/cuda/kernels.h"
#include "kernels/operands.h"
#include "kernels/search/views.h"
#include "kernels/tensor_type.h"

namespace ws::cuda {

// For arrays that are read an element at a time. Null for an undefined tensor.
template <class T>
T* pointer(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  TORCH_CHECK(tensor.is_contiguous(), "the CUDA kernels need dense arrays, not strides ", tensor.strides());
  return tensor.data_ptr<T>();
}

// For arrays that are read 16 bytes at a time.
template <class T = void>
T* aligned(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  TORCH_CHECK(tensor.is_contiguous() && reinterpret_cast<uintptr_t>(tensor.data_ptr()) % 16 == 0,
              "the CUDA kernels need dense arrays that start at a multiple of 16 bytes, not strides ", tensor.strides(),
              " from element ", tensor.storage_offset());
  if constexpr (std::is_void_v<T>) {
    return tensor.data_ptr();
  } else {
    return tensor.data_ptr<T>();
  }
}

inline int size(const at::Tensor& tensor, int64_t dimension) { return static_cast<int>(tensor.size(dimension)); }

inline Matrix matrix(const at::Tensor& tensor) { return {aligned(tensor), tensor.size(-1), type_of(tensor)}; }

// The same for two dimensions, where rows may overlap.
inline Matrix overlapping_rows(const at::Tensor& tensor) {
  if (tensor.is_contiguous()) return matrix(tensor);
  TORCH_CHECK(tensor.stride(0) * tensor.element_size() % 16 == 0,
              "the CUDA kernels need rows that start at multiples of 16 bytes, not strides ", tensor.strides());
  return {aligned(tensor[0]), tensor.stride(0), type_of(tensor)};
}

inline ClipArrays arrays(const Clips& clips) {
  return {pointer<int32_t>(clips.start),  pointer<int32_t>(clips.frames), pointer<int32_t>(clips.audio),
          pointer<float>(clips.key_bias), size(clips.start, 0),           static_cast<int>(clips.max_frames)};
}

inline Pool arrays(const CrossKv& cache) {
  return {.keys = aligned(cache.keys),
          .values = aligned(cache.values),
          .key_scales = aligned<float>(cache.key_scales),
          .value_scales = aligned<float>(cache.value_scales),
          .pages = pointer<int32_t>(cache.table.pages),
          .frames = pointer<int32_t>(cache.table.frames),
          .bias = aligned<float>(cache.table.bias),
          .type = type_of(cache.keys),
          .heads = size(cache.keys, 0),
          .pool_pages = size(cache.keys, 1),
          .pages_per_slot = size(cache.table.pages, 1)};
}

}  // namespace ws::cuda
