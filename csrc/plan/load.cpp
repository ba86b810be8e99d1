#include "csrc/plan/load.h"

#include <fmt/format.h>

#include "csrc/plan/cache.h"
#include "csrc/plan/probe.h"
#include "csrc/terminal/progress.h"
#include "kernels/self_check.h"
#include "models/checkpoint.h"
#include "models/json_file.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

// Raise it when a change to the probe, its speech or the kernels' arithmetic could change a plan.
constexpr int kProbeVersion = 3;

// Of two small tensors that any training moves, rounded so that a copy in another float type has the same.
std::string fingerprint(const fs::path& model_folder, const WhisperConfig& config) {
  const Checkpoint checkpoint(model_folder);
  std::string bytes;
  for (const char* tensor : {"model.encoder.layer_norm.bias", "model.decoder.layer_norm.bias"}) {
    const at::Tensor values = checkpoint.read(tensor, {config.width}).to(at::kBFloat16);
    bytes.append(static_cast<const char*>(values.data_ptr()), values.nbytes());
  }
  return digest(bytes);
}

CheckedPlan read_plan_file(const fs::path& file, const fs::path& model_folder, const WhisperConfig& config) {
  return parse_json_file(file, [&](const nlohmann::json& json) {
    try {
      CheckedPlan checked = plan_from_json(json.contains("plan") ? json["plan"] : json);
      if (!checked.checkpoint.empty() && checked.checkpoint != fingerprint(model_folder, config)) {
        throw std::runtime_error("the plan was made for another checkpoint");
      }
      check_plan(checked.plan, config);
      return checked;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(file.string() + ": " + error.what());
    }
  });
}

CheckedPlan run_probe(const fs::path& model_folder, Ops& ops, DeviceKind device, const PlanOptions& options,
                      bool thin) {
  fmt::print(stderr, "note: checking which shortcuts this checkpoint can afford; the answer will be kept\n");
  std::optional<Progress> progress;
  int64_t total = 0;
  ProbeOptions probing{.thin = thin, .progress = [&](int64_t done, int64_t expected) {
                         if (std::exchange(total, expected) != expected) progress.emplace("checking", expected);
                         progress->set(done);
                       }};
  const Whisper exact =
      Whisper::load(model_folder, ops, options.precision.value_or(ops.float_precision(Precision::kInt8)));
  const WhisperConfig& config = exact.config;
  std::optional<Whisper> quantized;
  const auto rotates = [](int64_t width) { return width % kRotation == 0; };
  if (!options.precision && rotates(config.width) && rotates(config.encoder_hidden) && rotates(config.decoder_hidden)) {
    probing.quantized = &quantized.emplace(Whisper::load(model_folder, ops, Precision::kInt8));
  }
  CheckedPlan checked = probe(exact, options.calibration.empty() ? built_in_speech() : options.calibration, probing);
  if (!options.precision && !is_quantized(checked.plan.precision)) checked.plan.precision = default_precision(device);
  checked.checkpoint = fingerprint(model_folder, config);
  return checked;
}

}  // namespace

CheckedPlan choose_plan(const fs::path& model_folder, DeviceKind device, int threads, const PlanOptions& options) {
  const bool thin = options.thin_padding.value_or(!options.precision);
  if (!options.file.empty()) {
    if (options.precision || options.thin_padding || !options.calibration.empty()) {
      throw std::runtime_error("a plan settles the precision and the padding: give neither, and no calibration");
    }
    CheckedPlan checked = read_plan_file(options.file, model_folder, WhisperConfig::load(model_folder));
    check_precision(device, checked.plan.precision);
    return checked;
  }
  if (options.precision && !thin) {
    if (!options.calibration.empty()) {
      throw std::runtime_error("there is nothing to calibrate with a named precision and the full padding");
    }
    return {.plan = *options.precision};
  }

  const Backend backend(
      {.device = device, .threads = threads, .precision = options.precision.value_or(Precision::kInt8)});
  std::string question = fmt::format("probe {} on {} of {} with {} padding", kProbeVersion, backend.ops->name(),
                                     options.precision ? name(*options.precision) : "auto", thin ? "auto" : "full");
  for (const std::vector<float>& clip : options.calibration) {
    question += " " + digest({reinterpret_cast<const char*>(clip.data()), clip.size() * sizeof(float)});
  }
  const ModelCache cache(model_folder, user_cache_dir());
  if (std::optional<CheckedPlan> known = cache.read_plan(question)) return *known;
  CheckedPlan checked = run_probe(model_folder, *backend.ops, device, options, thin);
  cache.write_plan(question, checked);
  return checked;
}

Whisper load_model(const fs::path& model_folder, Ops& ops, const Plan& plan) {
  if (!is_quantized(plan.precision)) return Whisper::load(model_folder, ops, plan);
  const ModelCache cache(model_folder, user_cache_dir());
  WhisperConfig config = WhisperConfig::load(model_folder);
  if (std::optional<WhisperWeights> weights = cache.read_weights(config, ops, plan)) {
    return {std::move(config), std::move(*weights), ops, plan};
  }
  Whisper model = Whisper::load(model_folder, ops, plan);
  cache.write_weights(model);
  return model;
}

}  // namespace ws
