// The tensors of a model folder: model.safetensors or pytorch_model.bin, or the shards that either's index lists.
#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "models/weight_files.h"

namespace ws {

class Checkpoint {
 public:
  // Reads the headers only, and refuses a file that is cut off.
  explicit Checkpoint(const std::filesystem::path& folder);

  // The files that hold the weights, sorted.
  std::vector<std::filesystem::path> files() const;

  bool contains(const std::string& name) const { return tensors_.contains(name); }

  // A read-only CPU tensor in the stored type. It holds its part of the file, so drop it once it is packed.
  at::Tensor read(const std::string& name, at::IntArrayRef expected_shape) const;

 private:
  std::filesystem::path folder_;
  StoredTensors tensors_;
};

}  // namespace ws
