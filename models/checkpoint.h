// The tensors of a model folder: model.safetensors or pytorch_model.bin, or the shards that either's index lists,
// or those of a converted folder.
#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <string>
#include <vector>

#include "models/packer.h"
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
  // A converted folder's int8 matrix comes restored, in fp32.
  at::Tensor read(const std::string& name, at::IntArrayRef expected_shape) const;

  // The same for a Packer, which may take an int8 matrix as it is. Needs this checkpoint alive.
  TensorSource source() const;

 private:
  at::Tensor read_stored(const std::string& name, at::IntArrayRef expected_shape) const;

  std::filesystem::path folder_;
  bool converted_;
  StoredTensors tensors_;
};

}  // namespace ws
