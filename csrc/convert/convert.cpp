#include "csrc/convert/convert.h"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "csrc/convert/weights.h"
#include "csrc/hub/converted_manifest.h"
#include "csrc/output/atomic_file.h"
#include "csrc/plan/ctc_probe.h"
#include "models/converted.h"
#include "models/family.h"

namespace ws::converted {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCopiedFiles[] = {"config.json",
                                        "generation_config.json",
                                        "preprocessor_config.json",
                                        "processor_config.json",
                                        "vocab.json",
                                        "added_tokens.json",
                                        "tokenizer.json",
                                        "tokenizer_config.json",
                                        "special_tokens_map.json",
                                        "normalizer.json"};

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(file_size(path), '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) throw std::runtime_error("cannot read " + path.string());
  return bytes;
}

}  // namespace

CheckedPlan choose_int8_plan(const fs::path& model_folder, DeviceKind device, int threads, PlanOptions options) {
  if (is_folder(model_folder)) {
    throw std::runtime_error(model_folder.string() + " is already converted: copy it, or convert its original");
  }
  CheckedPlan checked = choose_plan(model_folder, device, threads, options);
  if (checked.plan.precision == Precision::kInt8) return checked;
  if (!options.file.empty()) {
    throw std::runtime_error(fmt::format("{} is a plan for {}, but only int8 can be stored", options.file.string(),
                                         name(checked.plan.precision)));
  }
  options.thin_padding = false;
  checked = choose_plan(model_folder, device, threads, options);
  if (checked.plan.precision == Precision::kInt8) return checked;
  throw std::runtime_error(fmt::format(
      "this checkpoint cannot afford int8: its widths are not multiples of {}, or no plan keeps it within a KL "
      "divergence of {}. To store it at a loss, give --plan a file with {{\"format\": 1, \"precision\": \"int8\"}}",
      kRotation, family_of(model_folder) == Family::kWav2Vec2 ? kFrameDivergenceLimit : kDivergenceLimit));
}

void write_folder(const fs::path& folder, const fs::path& model_folder, const CheckedPlan& checked, bool translates) {
  write_weights(folder / kWeights, model_folder, checked.plan);
  output::write_file(folder / kPlan, plan_to_json(checked).dump() + '\n');
  for (const char* name : kCopiedFiles) {
    if (exists(model_folder / name)) output::write_file(folder / name, read_file(model_folder / name));
  }
  output::write_file(folder / kManifest, make_manifest(folder, translates));
}

}  // namespace ws::converted
