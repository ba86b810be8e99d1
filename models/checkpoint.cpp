#include "models/checkpoint.h"

#include <set>

#include "models/converted.h"
#include "models/fail.h"
#include "models/json_file.h"

namespace ws {
namespace {

// Empty if the folder has neither the file nor an index of its shards.
std::set<std::string> names_of_parts(const std::filesystem::path& folder, const std::string& whole) {
  if (exists(folder / whole)) return {whole};
  const auto index = folder / (whole + ".index.json");
  if (!exists(index)) return {};
  return parse_json_file(index, [](const nlohmann::json& json) {
    std::set<std::string> names;
    for (const auto& name : json.at("weight_map")) names.insert(name.get<std::string>());
    return names;
  });
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder)
    : folder_(folder), converted_(converted::is_folder(folder)) {
  if (converted_) {
    tensors_ = open_safetensors(folder / converted::kWeights);
    return;
  }
  for (const auto& name : names_of_parts(folder, "model.safetensors")) tensors_.merge(open_safetensors(folder / name));
  if (!tensors_.empty()) return;
  for (const auto& name : names_of_parts(folder, "pytorch_model.bin")) {
    tensors_.merge(open_torch_file(folder / name).tensors);
  }
  if (tensors_.empty())
    fail(folder.string(), " has neither model.safetensors nor pytorch_model.bin, whole or in shards");
}

std::vector<std::filesystem::path> Checkpoint::files() const {
  std::set<std::filesystem::path> files;
  for (const auto& [name, tensor] : tensors_) files.insert(tensor.file);
  return {files.begin(), files.end()};
}

at::Tensor Checkpoint::read_stored(const std::string& name, at::IntArrayRef expected_shape) const {
  if (!contains(name)) fail("the checkpoint in ", folder_.string(), " lacks the tensor ", name);
  const StoredTensor& tensor = tensors_.at(name);
  const std::string what = name + " in " + tensor.file.string();
  std::map<std::string, at::ScalarType> dtypes = {{"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};
  if (converted_ && tensor.shape.size() == 2) dtypes["I8"] = at::kChar;
  if (!dtypes.contains(tensor.dtype)) fail(what, " is ", tensor.dtype, ", but only F32, F16 and BF16 can be read");
  if (tensor.shape != expected_shape) {
    fail(what, " has shape ", at::IntArrayRef(tensor.shape), ", but config.json implies ", expected_shape);
  }
  return tensor.read(dtypes.at(tensor.dtype));
}

at::Tensor Checkpoint::read(const std::string& name, at::IntArrayRef expected_shape) const {
  at::Tensor stored = read_stored(name, expected_shape);
  if (stored.is_floating_point()) return stored;
  return Int8Matrix{stored, read_stored(scales_name(name), {stored.size(0)})}.restore(at::kFloat);
}

TensorSource Checkpoint::source() const {
  return [this](const std::string& name, at::IntArrayRef shape, bool optional, Precision held) {
    if (optional && !contains(name)) return at::Tensor();
    return held == Precision::kInt8 ? read_stored(name, shape) : read(name, shape);
  };
}

}  // namespace ws
