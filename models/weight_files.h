// The two file formats that weights come in. Opening one reads its index only. Errors name the file.
#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ws {

struct StoredTensor {
  std::filesystem::path file;
  std::string dtype;  // as safetensors spells it, such as "F16"
  std::vector<int64_t> shape;
  std::function<at::Tensor(at::ScalarType)> read;  // contiguous; the argument is `dtype`
};

using StoredTensors = std::map<std::string, StoredTensor>;

// Refuses a file that is shorter than its header says.
StoredTensors open_safetensors(const std::filesystem::path& file);

struct TorchFile {
  StoredTensors tensors;                // under transformers' names
  std::map<std::string, int64_t> dims;  // openai-whisper's ModelDimensions; empty for a bare state dict
};

// What torch.save wrote: a state dict, or an openai-whisper checkpoint.
TorchFile open_torch_file(const std::filesystem::path& file);

}  // namespace ws
