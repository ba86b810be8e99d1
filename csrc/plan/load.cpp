#include "csrc/plan/load.h"

#include <fmt/format.h>

#include "csrc/engine/options.h"
#include "csrc/plan/balance.h"
#include "csrc/plan/cache.h"
#include "csrc/plan/converted_plan.h"
#include "csrc/plan/ctc_probe.h"
#include "csrc/plan/judge.h"
#include "csrc/plan/probe.h"
#include "csrc/terminal/progress.h"
#include "kernels/self_check.h"
#include "models/checkpoint.h"
#include "models/converted.h"
#include "models/family.h"
#include "models/json_file.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

// Raise it when a change to the probe, its speech or the kernels' arithmetic could change a plan.
constexpr int kProbeVersion = 5;

// The built-in speech is added to fewer of the user's clips than this, whose few tokens could pass anything.
constexpr size_t kFewestClips = 12;

// Of a few values that training moves, through adapters too: a norm's bias and a square matrix, for each stack.
std::string fingerprint(const fs::path& model_folder, int64_t width, std::initializer_list<std::string> stacks,
                        const char* attention) {
  if (converted::is_folder(model_folder)) {  // has that of its original
    return parse_json_file(model_folder / converted::kPlan, plan_from_json).checkpoint;
  }
  const Checkpoint checkpoint(model_folder);
  std::string bytes;
  for (const std::string& stack : stacks) {
    for (const at::Tensor& tensor :
         {checkpoint.read(stack + "layer_norm.bias", {width}),
          checkpoint.read(stack + "layers.0." + attention + ".q_proj.weight", {width, width})}) {
      const at::Tensor values = tensor.flatten().narrow(0, 0, width).to(at::kFloat).contiguous();
      bytes.append(static_cast<const char*>(values.data_ptr()), values.nbytes());
    }
  }
  return digest(bytes);
}

std::string fingerprint(const fs::path& model_folder, const WhisperConfig& config) {
  return fingerprint(model_folder, config.width, {"model.encoder.", "model.decoder."}, "self_attn");
}

std::string fingerprint(const fs::path& model_folder, const Wav2Vec2Config& config) {
  return fingerprint(model_folder, config.width, {"wav2vec2.encoder."}, "attention");
}

template <class Config>
CheckedPlan read_plan_file(const fs::path& file, const fs::path& model_folder, const Config& config) {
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

void check_memory(int64_t needed, DeviceKind device) {
  if (const int64_t available = free_memory(device); needed > available) {
    throw std::runtime_error(fmt::format(
        "checking this checkpoint's shortcuts needs {:.1f} GB of memory, but {:.1f} GB is available: use --precision "
        "with the full padding, or --plan with a plan made elsewhere",
        static_cast<double>(needed) / 1e9, static_cast<double>(available) / 1e9));
  }
}

bool rotates(int64_t width) { return width % kRotation == 0; }

// Says that a probe starts, and returns what shows its progress.
std::function<void(int64_t, int64_t)> announce_probe() {
  fmt::print(stderr, "note: checking which shortcuts this checkpoint can afford; the answer will be kept\n");
  return [progress = std::make_shared<std::optional<Progress>>(), total = int64_t{0}](int64_t done,
                                                                                      int64_t expected) mutable {
    if (std::exchange(total, expected) != expected) progress->emplace("checking", expected);
    (*progress)->set(done);
  };
}

Speech probe_speech(const PlanOptions& options) {
  Speech speech = options.calibration;
  if (speech.size() < kFewestClips) std::ranges::move(built_in_speech(), std::back_inserter(speech));
  return speech;
}

CheckedPlan run_probe(const fs::path& model_folder, Ops& ops, DeviceKind device, const PlanOptions& options,
                      bool thin) {
  const WhisperConfig config = WhisperConfig::load(model_folder);
  const bool quantizes =
      !options.precision && rotates(config.width) && rotates(config.encoder_hidden) && rotates(config.decoder_hidden);
  const Precision exact_precision = ops.float_precision(options.precision.value_or(Precision::kInt8));
  check_memory(memory_needed(config, exact_precision, {.slots = kProbeClipsAtOnce}, device) +
                   (quantizes ? memory_needed(config, Precision::kInt8, {.slots = 1}) : 0),
               device);

  ProbeOptions probing{.thin = thin, .progress = announce_probe()};
  const Whisper exact = Whisper::load(model_folder, ops, exact_precision);
  std::optional<Whisper> quantized;
  if (quantizes) probing.quantized = &quantized.emplace(Whisper::load(model_folder, ops, Precision::kInt8));

  CheckedPlan checked = probe(exact, probe_speech(options), probing);
  checked.checkpoint = fingerprint(model_folder, config);
  if (is_quantized(checked.plan.precision)) return checked;
  checked.plan.precision = options.precision ? *options.precision : default_precision(device);
  if (is_quantized(checked.plan.precision)) checked.divergence.clear();  // which is that of the thinning alone
  return checked;
}

CheckedPlan run_ctc_probe(const fs::path& model_folder, Ops& ops, DeviceKind device, const PlanOptions& options) {
  const Wav2Vec2Config config = Wav2Vec2Config::load(model_folder);
  CheckedPlan checked;
  if (rotates(config.width) && rotates(config.hidden) &&
      std::ranges::all_of(config.convolutions, rotates, &Wav2Vec2Config::Convolution::channels)) {
    const Precision exact_precision = ops.float_precision(Precision::kInt8);
    check_memory(memory_needed(config, exact_precision, {}, device) + memory_needed(config, Precision::kInt8, {}),
                 device);
    const auto progress = announce_probe();
    const Checkpoint checkpoint(model_folder);
    const Wav2Vec2 quantized(config, balanced(checkpoint, config, ops, Precision::kInt8), ops, Precision::kInt8);
    const Wav2Vec2 exact(config, checkpoint.source(), ops, exact_precision);
    checked = probe(exact, quantized, probe_speech(options), progress);
  }
  checked.checkpoint = fingerprint(model_folder, config);
  if (!is_quantized(checked.plan.precision)) checked.plan.precision = default_precision(device);
  return checked;
}

template <class Model>
Model load_through_cache(const fs::path& model_folder, Ops& ops, const Plan& plan, const auto& quantized) {
  if (!is_quantized(plan.precision) || converted::is_folder(model_folder)) return Model::load(model_folder, ops, plan);
  const ModelCache cache(model_folder, user_cache_dir());
  auto config = decltype(Model::config)::load(model_folder);
  if (auto weights = cache.read_weights(config, ops, plan)) return {std::move(config), std::move(*weights), ops, plan};
  Model model = quantized();
  cache.write_weights(model);
  return model;
}

}  // namespace

CheckedPlan choose_plan(const fs::path& model_folder, DeviceKind device, int threads, const PlanOptions& options) {
  const bool ctc = family_of(model_folder) == Family::kWav2Vec2;
  const bool thin = options.thin_padding.value_or(!options.precision && !ctc);
  if (ctc && thin) throw std::runtime_error("--padding auto is for Whisper: wav2vec2 has no padding to thin");
  const auto read_plan = [&](const fs::path& file) {
    return ctc ? read_plan_file(file, model_folder, Wav2Vec2Config::load(model_folder))
               : read_plan_file(file, model_folder, WhisperConfig::load(model_folder));
  };
  std::optional<CheckedPlan> stored;
  if (converted::is_folder(model_folder)) stored = read_plan(model_folder / converted::kPlan);
  if (!options.file.empty()) {
    if (options.precision || options.thin_padding || !options.calibration.empty()) {
      throw std::runtime_error("a plan settles the precision and the padding: give neither, and no calibration");
    }
    CheckedPlan checked = read_plan(options.file);
    if (stored) check_suits_converted(checked.plan, stored->plan);
    check_precision(device, checked.plan.precision);
    return checked;
  }
  if (stored) return converted_plan(*stored, options);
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
  if (ctc) question += fmt::format(", balance {}, limit {}", kBalanceVersion, kFrameDivergenceLimit);
  for (const std::vector<float>& clip : options.calibration) {
    question += " " + digest({reinterpret_cast<const char*>(clip.data()), clip.size() * sizeof(float)});
  }
  const ModelCache cache(model_folder, user_cache_dir());
  if (std::optional<CheckedPlan> known = cache.read_plan(question)) return *known;
  const auto lock = cache.lock();
  if (std::optional<CheckedPlan> known = cache.read_plan(question)) return *known;
  CheckedPlan checked = ctc ? run_ctc_probe(model_folder, *backend.ops, device, options)
                            : run_probe(model_folder, *backend.ops, device, options, thin);
  cache.write_plan(question, checked);
  return checked;
}

Whisper load_model(const fs::path& model_folder, Ops& ops, const Plan& plan) {
  return load_through_cache<Whisper>(model_folder, ops, plan, [&] { return Whisper::load(model_folder, ops, plan); });
}

Wav2Vec2 load_wav2vec2(const fs::path& model_folder, Ops& ops, const Plan& plan) {
  return load_through_cache<Wav2Vec2>(model_folder, ops, plan, [&] {
    const Wav2Vec2Config config = Wav2Vec2Config::load(model_folder);
    const Checkpoint checkpoint(model_folder);
    return Wav2Vec2(config, balanced(checkpoint, config, ops, plan), ops, plan);
  });
}

}  // namespace ws
