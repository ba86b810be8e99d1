#include "csrc/plan/load.h"

#include <fmt/format.h>

#include "csrc/engine/options.h"
#include "csrc/plan/cache.h"
#include "csrc/plan/converted_plan.h"
#include "csrc/plan/judge.h"
#include "csrc/plan/probe.h"
#include "csrc/terminal/progress.h"
#include "kernels/self_check.h"
#include "models/checkpoint.h"
#include "models/converted.h"
#include "models/json_file.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

// Raise it when a change to the probe, its speech or the kernels' arithmetic could change a plan.
constexpr int kProbeVersion = 5;

// The built-in speech is added to fewer of the user's clips than this, whose few tokens could pass anything.
constexpr size_t kFewestClips = 12;

// Of a few values that training moves, through adapters too.
std::string fingerprint(const fs::path& model_folder, const WhisperConfig& config) {
  if (converted::is_folder(model_folder)) {  // has that of its original
    return parse_json_file(model_folder / converted::kPlan, plan_from_json).checkpoint;
  }
  const Checkpoint checkpoint(model_folder);
  std::string bytes;
  for (const std::string stack : {"model.encoder.", "model.decoder."}) {
    for (const at::Tensor& tensor :
         {checkpoint.read(stack + "layer_norm.bias", {config.width}),
          checkpoint.read(stack + "layers.0.self_attn.q_proj.weight", {config.width, config.width})}) {
      const at::Tensor values = tensor.flatten().narrow(0, 0, config.width).to(at::kFloat).contiguous();
      bytes.append(static_cast<const char*>(values.data_ptr()), values.nbytes());
    }
  }
  return digest(bytes);
}

CheckedPlan read_plan_file(const fs::path& file, const fs::path& model_folder, const WhisperConfig& config) {
  return parse_json_file(file, [&](const nlohmann::json& json) {
    try {
      CheckedPlan checked = plan_from_json(json.contains("plan") ? json["plan"] : json);
      const std::string named = std::exchange(checked.checkpoint, fingerprint(model_folder, config));
      if (!named.empty() && named != checked.checkpoint) {
        throw std::runtime_error("the plan was made for another checkpoint");
      }
      check_plan(checked.plan, config);
      return checked;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(file.string() + ": " + error.what());
    }
  });
}

void check_memory(const WhisperConfig& config, Precision exact, bool quantizes, DeviceKind device) {
  const int64_t needed = memory_needed(config, exact, {.slots = kProbeClipsAtOnce}, device) +
                         (quantizes ? memory_needed(config, Precision::kInt8, {.slots = 1}) : 0);
  if (const int64_t available = free_memory(device); needed > available) {
    throw std::runtime_error(fmt::format(
        "checking this checkpoint's shortcuts needs {:.1f} GB of memory, but {:.1f} GB is available: use --precision "
        "with the full padding, or --plan with a plan made elsewhere",
        static_cast<double>(needed) / 1e9, static_cast<double>(available) / 1e9));
  }
}

CheckedPlan run_probe(const fs::path& model_folder, Ops& ops, DeviceKind device, const PlanOptions& options,
                      bool thin) {
  const WhisperConfig config = WhisperConfig::load(model_folder);
  const auto rotates = [](int64_t width) { return width % kRotation == 0; };
  const bool quantizes =
      !options.precision && rotates(config.width) && rotates(config.encoder_hidden) && rotates(config.decoder_hidden);
  const Precision exact_precision = ops.float_precision(options.precision.value_or(Precision::kInt8));
  check_memory(config, exact_precision, quantizes, device);

  fmt::print(stderr, "note: checking which shortcuts this checkpoint can afford; the answer will be kept\n");
  std::optional<Progress> progress;
  int64_t total = 0;
  ProbeOptions probing{.thin = thin, .progress = [&](int64_t done, int64_t expected) {
                         if (std::exchange(total, expected) != expected) progress.emplace("checking", expected);
                         progress->set(done);
                       }};
  const Whisper exact = Whisper::load(model_folder, ops, exact_precision);
  std::optional<Whisper> quantized;
  if (quantizes) probing.quantized = &quantized.emplace(Whisper::load(model_folder, ops, Precision::kInt8));
  Speech speech = options.calibration;
  if (speech.size() < kFewestClips) std::ranges::move(built_in_speech(), std::back_inserter(speech));

  CheckedPlan checked = probe(exact, speech, probing);
  checked.checkpoint = fingerprint(model_folder, config);
  if (is_quantized(checked.plan.precision)) return checked;
  checked.plan.precision = options.precision ? *options.precision : default_precision(device);
  if (is_quantized(checked.plan.precision)) checked.divergence.clear();  // which is that of the thinning alone
  return checked;
}

}  // namespace

CheckedPlan choose_plan(const fs::path& model_folder, DeviceKind device, int threads, const PlanOptions& options) {
  const bool thin = options.thin_padding.value_or(!options.precision);
  std::optional<CheckedPlan> stored;
  if (converted::is_folder(model_folder)) {
    stored = read_plan_file(model_folder / converted::kPlan, model_folder, WhisperConfig::load(model_folder));
    if (options.file.empty()) return converted_plan(*stored, options);
  }
  if (!options.file.empty()) {
    if (options.precision || options.thin_padding || !options.calibration.empty()) {
      throw std::runtime_error("a plan settles the precision and the padding: give neither, and no calibration");
    }
    CheckedPlan checked = read_plan_file(options.file, model_folder, WhisperConfig::load(model_folder));
    if (stored) check_suits_converted(checked.plan, stored->plan);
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
  const auto lock = cache.lock();
  if (std::optional<CheckedPlan> known = cache.read_plan(question)) return *known;
  CheckedPlan checked = run_probe(model_folder, *backend.ops, device, options, thin);
  cache.write_plan(question, checked);
  return checked;
}

Whisper load_model(const fs::path& model_folder, Ops& ops, const Plan& plan) {
  if (!is_quantized(plan.precision) || converted::is_folder(model_folder))
    return Whisper::load(model_folder, ops, plan);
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
