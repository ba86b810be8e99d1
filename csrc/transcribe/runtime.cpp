#include "csrc/transcribe/runtime.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>

#include "csrc/datasets/dataset.h"
#include "csrc/engine/ctc_queue.h"
#include "csrc/engine/engine.h"
#include "csrc/hub/resolve.h"
#include "csrc/plan/load.h"
#include "csrc/terminal/progress.h"
#include "csrc/transcribe/ctc_transcription.h"
#include "csrc/transcribe/settings.h"
#include "graphs/host_limits.h"
#include "kernels/aten_threads.h"
#include "models/family.h"

namespace ws {
namespace {

constexpr int kMostThreads = api::ModelOptions::kMostThreads;
// Beams give a step enough rows from fewer windows.
constexpr int64_t kSlots = 32;
constexpr int64_t kSlotsWithBeams = 16;
constexpr int64_t kCtcSlots = 16;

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
int64_t fitting_slots(const api::ModelOptions& options, DeviceKind device, Precision precision, int64_t wanted,
                      const std::function<int64_t(int64_t slots)>& needed) {
  const int64_t available = free_memory(device);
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
  explicit Loaded(const BackendOptions& where) : backend(where) {}

  Backend backend;
  std::unique_ptr<Whisper> whisper;  // one of the two
  std::unique_ptr<Wav2Vec2> wav2vec2;
  std::unique_ptr<WindowEngine> engine;
};

struct Runtime::Choices {
  PlanOptions plan;
  DeviceKind device;
  std::filesystem::path folder;
};

Runtime::Runtime(const api::ModelOptions& options) : threads_(checked_threads(options.threads)) {
  const ProgressListener listener(options.on_loading);
  const auto restore = c10::make_scope_exit([callers = at::get_num_threads()] { set_aten_threads(callers); });
  const Choices choices{plan_options(options), choose_device(options.device).device,
                        resolve_model(options.model, options.model_dir)};
  if (family_of(choices.folder) == Family::kWav2Vec2) {
    load_ctc(options, choices);
  } else {
    load_whisper(options, choices);
  }
  aten_threads_ = at::get_num_threads();
  folder_ = choices.folder;
}

void Runtime::adopt_thread() const { set_aten_threads(aten_threads_); }

void Runtime::load_whisper(const api::ModelOptions& options, const Choices& choices) {
  const auto& [wanted, device, folder] = choices;
  const WhisperConfig config = WhisperConfig::load(folder);
  const int64_t most_slots = options.batch_size != 0 ? options.batch_size
                             : options.max_beams > 1 ? kSlotsWithBeams
                                                     : kSlots;
  check_options(config, engine_options(options, config, device, most_slots));
  auto text_side = std::async(std::launch::async, [&] {
    auto info = std::make_unique<ModelInfo>(config, Tokenizer(folder), options.max_beams, options.word_timestamps);
    info->can_translate = !is_openai_turbo(options.model);
    return info;
  });

  const CheckedPlan checked = choose_plan(folder, device, threads_, wanted);
  const Precision precision = checked.plan.precision;
  slots_ = fitting_slots(options, device, precision, most_slots, [&](int64_t slots) {
    return memory_needed(config, precision, engine_options(options, config, device, slots), device);
  });
  loaded_ = std::make_unique<Loaded>(BackendOptions{.device = device, .threads = threads_, .precision = precision});
  loaded_->whisper = std::make_unique<Whisper>(load_model(folder, *loaded_->backend.ops, checked.plan));
  loaded_->engine = std::make_unique<Engine>(*loaded_->whisper, engine_options(options, config, device, slots_));
  model_ = text_side.get();
  description_ = fmt::format("{}, {}", name(device), describe(checked, Padding::kZeroFeatures));
}

void Runtime::load_ctc(const api::ModelOptions& options, const Choices& choices) {
  const auto& [wanted, device, folder] = choices;
  const CtcRecognizer recognizer = CtcRecognizer::load(folder);
  const auto engine_for = [&](int64_t slots) {
    return CtcOptions{.clips = ctc_clips(device, slots, options.encoder_batch_size),
                      .max_samples = CtcTranscription::kLongestWindow};
  };
  const int64_t most_slots = options.batch_size != 0 ? options.batch_size : kCtcSlots;
  engine_for(most_slots);  // a refusal should not wait for the probe

  const CheckedPlan checked = choose_plan(folder, device, threads_, wanted);
  const Precision precision = checked.plan.precision;
  slots_ = fitting_slots(options, device, precision, most_slots, [&](int64_t slots) {
    return memory_needed(recognizer.config, precision, engine_for(slots), device);
  });
  loaded_ = std::make_unique<Loaded>(BackendOptions{.device = device, .threads = threads_, .precision = precision});
  loaded_->wav2vec2 = std::make_unique<Wav2Vec2>(load_wav2vec2(folder, *loaded_->backend.ops, checked.plan));
  loaded_->engine = std::make_unique<CtcQueue>(*loaded_->wav2vec2, engine_for(slots_));
  model_ = std::make_unique<CtcRecognizer>(recognizer);
  description_ = fmt::format("{}, {}", name(device), describe(checked, std::nullopt));
}

Runtime::~Runtime() = default;

WindowEngine& Runtime::engine() { return *loaded_->engine; }

}  // namespace ws
