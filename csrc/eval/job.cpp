#include "csrc/eval/job.h"

#include <fmt/ranges.h>

#include "csrc/eval/loaded_model.h"
#include "csrc/hub/resolve.h"
#include "csrc/measure/child_process.h"
#include "csrc/measure/output_file.h"
#include "csrc/text/languages.h"
#include "csrc/transcribe/ctc_transcription.h"
#include "graphs/host_limits.h"
#include "models/checkpoint.h"
#include "models/converted.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kBatchSize = 32;
constexpr std::string_view kDetect = "auto";

// wav2vec2 is told no language, so any will do.
std::string data_set_language(const Job& job, const std::string& locale) {
  if (const auto code = find_language_code(locale)) return *code;
  if (job.ctc) return "";
  throw std::runtime_error(fmt::format(
      "Whisper does not know the data set's language '{}': name another with --language, or use --language auto",
      locale));
}

// In a child, because a process that has initialised CUDA cannot fork one that uses it. Returns the usual precision.
Precision choose_hardware(Job& job) {
  const EvalOptions& options = job.options;
  const nlohmann::json found = in_child_process([&] {
    const auto [device, explanation] = choose_device(options.device);
    for (const auto& precision : {options.precision, options.baseline_precision}) {
      if (precision) check_precision(device, *precision);
    }
    return nlohmann::json{{"device", device},
                          {"explanation", explanation},
                          {"gpu", device == DeviceKind::kCuda ? describe(cuda_report().gpus.front()) : ""},
                          {"free_bytes", free_memory(device)},
                          {"precision", default_precision(device)}};
  });
  found["device"].get_to(job.device);
  found["gpu"].get_to(job.gpu);
  found["free_bytes"].get_to(job.free_bytes);
  if (options.device == "auto") job.notes.push_back(found["explanation"]);
  job.threads = options.threads.value_or(usable_cores());
  return found["precision"];
}

// --data-dir, --split and --max-samples describe the evaluated set, so they hold only if this is that one.
std::shared_ptr<const Dataset> open_calibration(const Job& job) {
  const std::string& name = job.options.calibration;
  if (name.empty()) return nullptr;
  if (name == job.options.dataset.name) return job.dataset;
  try {
    return open_audio({.name = name});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string("--calibrate: ") + error.what());
  }
}

void check_outputs(const Job& job, const Dataset* calibration) {
  const EvalOptions& options = job.options;
  std::vector<fs::path> taken = job.dataset->tables();
  if (calibration != nullptr) std::ranges::copy(calibration->tables(), std::back_inserter(taken));
  taken.insert(taken.end(), {options.compare_to, options.plan});
  std::erase_if(taken, [](const fs::path& file) { return !is_regular_file(file); });
  for (fs::path& file : taken) file = canonical(file);
  for (const fs::path& output : {options.predictions, options.json, options.page}) {
    if (output.empty() || OutputFile::is_stdout(output) || is_other(output)) continue;  // nothing to overwrite
    OutputFile::check_writable(output);
    const fs::path target = weakly_canonical(absolute(output));
    if (std::ranges::count(taken, target) > 0) {
      throw std::runtime_error(output.string() + " is also an input or another output, and would be overwritten");
    }
    taken.push_back(target);
  }
}

void settle_whisper(Job& job) {
  job.config = WhisperConfig::load(job.model_folder);
  for (const std::string& locale : job.dataset->clip_locales()) {
    job.config.tokens.prompt(job.language_for(locale), job.options.task);
  }
  const auto positions = static_cast<int>(job.config.text_positions);
  job.max_length =
      job.options.max_length.value_or(std::min(job.dataset->usual_max_length().value_or(positions), positions));
  check_options(job.config, job.engine_options(job.options.side));
}

// In a child, so that neither the probe nor the filling of the weights' cache counts towards a side's figures.
void choose_sides(Job& job, const Dataset* calibration, Precision usual) {
  const EvalOptions& options = job.options;
  job.ours = options.side;
  job.plan = plan_from_json(in_child_process([&] {
    const CheckedPlan checked = choose_plan(job.model_folder, job.device, job.threads,
                                            {.precision = options.precision,
                                             .thin_padding = options.thin_padding,
                                             .file = options.plan,
                                             .calibration = calibration ? calibration_speech(*calibration) : Speech()});
    job.ours.plan = checked.plan;
    if (is_quantized(checked.plan.precision)) const LoadedModel cached(job, job.ours);
    return plan_to_json(checked);
  }));
  job.ours.plan = job.plan.plan;
  const Precision ours = job.ours.plan.precision;
  job.baseline =
      dynamic_baseline(options.baseline_precision.value_or(is_quantized(ours) ? usual : ours), job.ours.family);
}

// Shrinks the default batch to a smaller data set if that makes it fit. Throws if the batch still does not.
void fit_batch_to_memory(Job& job, const Side& side) {
  Job trial = job;
  const auto bytes = [&] {
    return job.ctc ? memory_needed(job.ctc->config, side.plan.precision, trial.ctc_options(side), job.device)
                   : memory_needed(job.config, side.plan.precision, trial.engine_options(side), job.device);
  };
  const int64_t needed = bytes();
  if (needed <= job.free_bytes) return;
  while (trial.batch_size > 0 && bytes() > job.free_bytes) --trial.batch_size;
  if (!job.options.batch_size && trial.batch_size >= job.dataset->size()) {
    job.batch_size = job.dataset->size();  // the default's other slots would have stayed empty
    return;
  }
  throw std::runtime_error(fmt::format(
      "a batch of {} in {} needs {:.1f} GB of memory, but {:.1f} GB is available: {}", job.batch_size,
      name(side.plan.precision), static_cast<double>(needed) / 1e9, static_cast<double>(job.free_bytes) / 1e9,
      trial.batch_size > 0 ? fmt::format("use --batch-size {} or less", trial.batch_size)
                           : "use a smaller model or precision"));
}

}  // namespace

Job::Job(EvalOptions options_in) : options(std::move(options_in)) {
  check_limits_apply(options);
  if (!options.page.empty() && options.baseline) options.ablate = true;
  if (!options.language.empty() && options.language != kDetect) language = language_code(options.language);
  if (!options.compare_to.empty()) stored.emplace(options.compare_to);
  const Precision usual = choose_hardware(*this);

  dataset = open_dataset(options.dataset);
  notes.insert(notes.end(), dataset->notes().begin(), dataset->notes().end());
  const auto calibration = open_calibration(*this);
  check_outputs(*this, calibration.get());

  model_folder = resolve_model(options.model);
  options.side.family = family_of(model_folder);
  check_family(options, options.side.family);
  if (options.side.family == Family::kWav2Vec2) ctc.emplace(CtcRecognizer::load(model_folder));
  if (options.language.empty() && !dataset->locale().empty()) language = data_set_language(*this, dataset->locale());
  batch_size = options.batch_size.value_or(kBatchSize);
  if (ctc) {
    ctc_options(options.side);
  } else {
    settle_whisper(*this);
  }
  const Checkpoint whole_files(model_folder);
  if (options.baseline && converted::is_folder(model_folder)) {
    notes.emplace_back(
        "The baseline's weights are restored from int8, so it has the original's speed but not its accuracy.");
  }
  if (stored) {
    stored->check_clips(*dataset);
    stored->check_conditions(conditions());
    if (options.limits.max_loss_increase) stored->check_has_loss();
  }

  choose_sides(*this, calibration.get(), usual);
  fit_batch_to_memory(*this, ours);
  if (options.baseline) fit_batch_to_memory(*this, baseline);
}

std::string Job::language_for(const std::string& locale) const {
  return language.empty() && options.language != kDetect && !locale.empty() ? data_set_language(*this, locale)
                                                                            : language;
}

EngineOptions Job::engine_options(const Side& side) const {
  return {.slots = batch_size,
          .max_length = max_length,
          .cache = side.cache,
          .graphs = side.graph,
          .refill = side.refill,
          .encoder_clips = encoder_clips(device, batch_size, options.encoder_batch_size),
          .beams = options.beam_size};
}

CtcOptions Job::ctc_options(const Side& side) const {
  return {.clips = ctc_clips(device, batch_size, options.encoder_batch_size),
          .max_samples = window_samples(),
          .graphs = side.graph,
          .fused_attention = side.fused_attention};
}

int64_t Job::window_samples() const { return ctc ? CtcTranscription::kLongestWindow : config.window_samples(); }

Conditions Job::conditions() const {
  std::set<std::string> languages;
  for (const std::string& locale : dataset->clip_locales()) {
    const std::string code = language_for(locale);
    languages.emplace(code.empty() ? kDetect : code);
  }
  return {.model = options.model,
          .model_folder = canonical(model_folder),
          .task = options.task == Task::kTranslate ? "translate" : "transcribe",
          .requested_language = fmt::format("{}", fmt::join(languages, ",")),
          .requested_normalizer = normalizer_kind_name(options.normalizer),
          .max_length = max_length,
          .beam_size = options.beam_size};
}

}  // namespace ws
