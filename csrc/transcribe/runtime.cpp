#include "csrc/transcribe/runtime.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>

#include "csrc/datasets/dataset.h"
#include "csrc/engine/engine.h"
#include "csrc/hub/resolve.h"
#include "csrc/plan/load.h"
#include "graphs/host_limits.h"

namespace ws {
namespace {

constexpr int kMostThreads = 4096;
// Beams give a step enough rows from fewer windows.
constexpr int64_t kSlots = 32;
constexpr int64_t kSlotsWithBeams = 16;

int checked_threads(int wanted) {
  if (wanted >= 0 && wanted <= kMostThreads) return wanted > 0 ? wanted : usable_cores();
  throw std::runtime_error(fmt::format("the number of threads must be from 0 to {}, not {}", kMostThreads, wanted));
}

PlanOptions plan_options(const api::ModelOptions& options) {
  PlanOptions plan{.file = options.plan};
  if (const auto* named = std::ranges::find(kPrecisionNames, options.precision); named != kPrecisionNames.end()) {
    plan.precision = static_cast<Precision>(named - kPrecisionNames.begin());
  } else if (options.precision != "auto") {
    throw std::runtime_error(
        fmt::format("the precision must be auto, {}, not '{}'", fmt::join(kPrecisionNames, ", "), options.precision));
  }
  if (options.padding == "auto" || options.padding == "full") {
    plan.thin_padding = options.padding == "auto";
  } else if (!options.padding.empty()) {
    throw std::runtime_error(fmt::format("the padding must be auto or full, not '{}'", options.padding));
  }
  if (!options.calibrate.empty()) plan.calibration = calibration_speech(*open_audio({.name = options.calibrate}));
  return plan;
}

EngineOptions engine_options(const api::ModelOptions& options, const WhisperConfig& config, DeviceKind device,
                             int64_t slots) {
  return {.slots = slots,
          .max_length = config.text_positions,
          .encoder_clips = encoder_clips(device, slots, options.encoder_batch_size),
          .beams = options.max_beams,
          .alignment = options.word_timestamps};
}

// A batch size that was asked for is refused if it does not fit, and the default is lowered.
int64_t fitting_slots(const api::ModelOptions& options, const WhisperConfig& config, DeviceKind device,
                      Precision precision, int64_t wanted) {
  const int64_t available = free_memory(device);
  const auto needed = [&](int64_t slots) {
    return memory_needed(config, precision, engine_options(options, config, device, slots), device);
  };
  int64_t slots = wanted;
  while (slots > 0 && needed(slots) > available) --slots;
  if (slots == wanted || (slots > 0 && options.batch_size == 0)) return slots;
  const int64_t refused = slots > 0 ? wanted : 1;
  throw std::runtime_error(fmt::format(
      "a batch of {} in {} needs {:.1f} GB of memory, but {:.1f} GB is available: {}", refused, name(precision),
      static_cast<double>(needed(refused)) / 1e9, static_cast<double>(available) / 1e9,
      slots > 0 ? fmt::format("use a batch size of {} or less", slots) : "use a smaller model or precision"));
}

}  // namespace

struct Runtime::Loaded {
  Loaded(const BackendOptions& where, const std::filesystem::path& folder, const Plan& plan,
         const EngineOptions& options)
      : backend(where), whisper(load_model(folder, *backend.ops, plan)), engine(whisper, options) {}

  Backend backend;
  Whisper whisper;
  Engine engine;
};

Runtime::Runtime(const api::ModelOptions& options) : threads_(checked_threads(options.threads)) {
  const PlanOptions wanted = plan_options(options);
  const DeviceKind device = choose_device(options.device).device;
  const std::filesystem::path folder = resolve_model(options.model, options.model_dir);
  const WhisperConfig config = WhisperConfig::load(folder);
  const int64_t most_slots = options.batch_size != 0 ? options.batch_size
                             : options.max_beams > 1 ? kSlotsWithBeams
                                                     : kSlots;
  check_options(config, engine_options(options, config, device, most_slots));
  auto text_side = std::async(std::launch::async, [&] {
    ModelInfo info(config, Tokenizer(folder), options.max_beams, options.word_timestamps);
    info.can_translate = !is_openai_turbo(options.model);
    return info;
  });

  const CheckedPlan checked = choose_plan(folder, device, threads_, wanted);
  const Precision precision = checked.plan.precision;
  slots_ = fitting_slots(options, config, device, precision, most_slots);
  loaded_ = std::make_unique<Loaded>(BackendOptions{.device = device, .threads = threads_, .precision = precision},
                                     folder, checked.plan, engine_options(options, config, device, slots_));
  model_.emplace(text_side.get());
  description_ = fmt::format("{}, {}", name(device), describe(checked, Padding::kZeroFeatures));
}

Runtime::~Runtime() = default;

Engine& Runtime::engine() { return loaded_->engine; }

}  // namespace ws
