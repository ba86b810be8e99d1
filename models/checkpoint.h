// The tensors of a model folder: model.safetensors, or the shards that model.safetensors.index.json lists.
#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ws {

class Checkpoint {
 public:
  // Reads the headers only, and refuses a file that is shorter than its header says.
  explicit Checkpoint(const std::filesystem::path& folder);

  // The files that hold the weights, sorted.
  std::vector<std::filesystem::path> files() const;

  bool contains(const std::string& name) const { return entries_.contains(name); }

  // A CPU tensor in the stored type. It maps its part of the file, so drop it once it is packed.
  at::Tensor read(const std::string& name, at::IntArrayRef expected_shape) const;

 private:
  struct Entry {
    std::filesystem::path file;
    std::string dtype;
    std::vector<int64_t> shape;
    uint64_t begin = 0;  // in the file
    uint64_t end = 0;
  };

  void add_file(const std::filesystem::path& file);

  std::filesystem::path folder_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ws
