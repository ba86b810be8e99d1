// A list of tensors in a file of the cache: their bytes, a JSON header with checksums, then its length and checksum.
#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

namespace ws {

uint64_t checksum(std::string_view bytes);

// `header` needs a "key". Tensors may be undefined, and must be dense. Readers never see a part of the file.
void write_tensor_file(const std::filesystem::path& file, nlohmann::json header,
                       const std::vector<at::Tensor*>& tensors);

// Sets the tensors and returns the header, if the file is whole and has this key and as many tensors.
std::optional<nlohmann::json> read_tensor_file(const std::filesystem::path& file, const std::string& key,
                                               const std::vector<at::Tensor*>& tensors, at::Device device);

}  // namespace ws
