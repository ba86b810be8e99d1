#pragma once

#include <ATen/core/Tensor.h>

namespace ws {

// Zeros. On the CPU they cost no memory until they are written, and use huge pages where the system offers them.
at::Tensor allocate(at::IntArrayRef shape, at::ScalarType dtype, at::Device device = at::kCPU);

// The same in small pages, for a buffer of which only scattered parts may ever be written.
at::Tensor allocate_sparse(at::IntArrayRef shape, at::ScalarType dtype, at::Device device);

}  // namespace ws
