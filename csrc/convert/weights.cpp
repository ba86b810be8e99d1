#include "csrc/convert/weights.h"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "csrc/output/atomic_file.h"
#include "csrc/plan/balance.h"
#include "kernels/backend.h"
#include "models/checkpoint.h"
#include "models/family.h"
#include "models/wav2vec2.h"
#include "models/whisper.h"

namespace ws::converted {
namespace {

namespace fs = std::filesystem;
using Tensors = std::map<std::string, at::Tensor>;

static_assert(std::endian::native == std::endian::little, "as safetensors is");

// The widest types come first, so that every tensor is aligned without the gaps that the format forbids.
void write_safetensors(const fs::path& path, const Tensors& tensors) {
  const std::map<at::ScalarType, std::string> dtypes = {
      {at::kFloat, "F32"}, {at::kHalf, "F16"}, {at::kBFloat16, "BF16"}, {at::kChar, "I8"}};
  std::vector<std::pair<std::string, at::Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& entry) { return entry.second.element_size(); });
  nlohmann::json header;
  for (size_t offset = 0; const auto& [name, tensor] : ordered) {
    header[name] = {{"dtype", dtypes.at(tensor.scalar_type())},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t size = text.size();

  output::AtomicFile file(path);
  file.write({reinterpret_cast<const char*>(&size), sizeof(size)});
  file.write(text);
  for (const auto& [name, tensor] : ordered) file.write({static_cast<const char*>(tensor.data_ptr()), tensor.nbytes()});
  file.publish();
}

// Passes on what `original` gives, as it will be stored, and keeps that in `stored`.
TensorSource storing(TensorSource original, Tensors& stored) {
  return [original = std::move(original), &stored](const std::string& name, at::IntArrayRef shape, bool optional,
                                                   Precision held) {
    if (stored.contains(name)) return stored[name];
    at::Tensor tensor = original(name, shape, optional, held);
    if (!tensor.defined()) return tensor;
    if (held == Precision::kFp32) return stored[name] = tensor;
    if (held != Precision::kInt8) return stored[name] = tensor.to(operand_dtype(held));
    const Int8Matrix matrix = Int8Matrix::quantize(tensor);
    stored[scales_name(name)] = matrix.scales;
    return stored[name] = matrix.values;
  };
}

// torch.save writes a tied table under both of its names.
void drop_repeated_table(Tensors& stored) {
  const std::string table = "model.decoder.embed_tokens.weight";
  const std::string own = "proj_out.weight";
  const auto repeats = [&](const std::string& copy, const std::string& first) {
    return !stored.contains(copy) || stored[copy].equal(stored.at(first));
  };
  if (!repeats(own, table) || !repeats(scales_name(own), scales_name(table))) return;
  stored.erase(own);
  stored.erase(scales_name(own));
}

}  // namespace

// Only a model's loader knows which tensors it reads and what it makes of them, so it is watched at work.
void write_weights(const fs::path& file, const fs::path& model_folder, const Plan& plan) {
  const Checkpoint checkpoint(model_folder);
  const Backend backend({.precision = plan.precision});
  Tensors stored;
  if (family_of(model_folder) == Family::kWav2Vec2) {
    const Wav2Vec2Config config = Wav2Vec2Config::load(model_folder);
    static_cast<void>(
        Wav2Vec2(config, storing(balanced(checkpoint, config, *backend.ops, plan), stored), *backend.ops, plan));
  } else {
    static_cast<void>(
        Whisper(WhisperConfig::load(model_folder), storing(checkpoint.source(), stored), *backend.ops, plan));
    drop_repeated_table(stored);
  }
  write_safetensors(file, stored);
}

}  // namespace ws::converted
