#include "csrc/cli/convert.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "csrc/cli/interruption.h"
#include "csrc/convert/convert.h"
#include "csrc/datasets/dataset.h"
#include "csrc/hub/resolve.h"
#include "csrc/output/atomic_folder.h"
#include "csrc/text/vocabulary.h"
#include "graphs/host_limits.h"
#include "models/family.h"
#include "models/json_file.h"
#include "whisper_static/options.h"

namespace ws::cli {
namespace {

namespace fs = std::filesystem;

struct ConvertOptions {
  std::string model;
  fs::path model_dir;
  fs::path output;
  std::string device = "auto";
  std::optional<int> threads;
  std::string padding;
  std::string calibration;
  fs::path plan;
};

PlanOptions plan_options(const ConvertOptions& options) {
  PlanOptions plan{.file = options.plan};
  if (!options.padding.empty()) plan.thin_padding = options.padding == "auto";
  if (!options.calibration.empty()) plan.calibration = calibration_speech(*open_audio({.name = options.calibration}));
  return plan;
}

// Returns its size in bytes. An interruption leaves no draft behind.
uintmax_t write_atomically(const ConvertOptions& options, const fs::path& model_folder, const CheckedPlan& checked) {
  const Interruption interruption;
  uintmax_t bytes = 0;
  {
    output::AtomicFolder folder(options.output);
    converted::write_folder(folder.draft(), model_folder, checked, !is_openai_turbo(options.model));
    for (const auto& file : fs::directory_iterator(folder.draft())) bytes += file.file_size();
    if (!interruption.came()) folder.publish();
  }
  if (interruption.came()) interruption.give_way();
  return bytes;
}

void convert(const ConvertOptions& options) {
  static_cast<void>(output::AtomicFolder(options.output));  // is refused before the slow part, if at all
  const DeviceKind device = choose_device(options.device).device;
  const PlanOptions wanted = plan_options(options);
  const fs::path model_folder = resolve_model(options.model, options.model_dir);
  const bool whisper = family_of(model_folder) == Family::kWhisper;
  // A missing or damaged vocabulary must not be stored.
  if (whisper) {
    read_vocabulary(model_folder);
  } else {
    parse_json_file(model_folder / "vocab.json", [](const nlohmann::json&) {});
  }
  const CheckedPlan checked =
      converted::choose_int8_plan(model_folder, device, options.threads.value_or(usable_cores()), wanted);
  const uintmax_t bytes = write_atomically(options, model_folder, checked);
  fmt::print("Wrote {} ({:.0f} MB): {}\n", options.output.string(), static_cast<double>(bytes) / 1e6,
             describe(checked, whisper ? std::optional(Padding::kZeroFeatures) : std::nullopt));
}

}  // namespace

void add_convert(CLI::App& app) {
  const auto options = std::make_shared<ConvertOptions>();
  const auto not_empty = [](const std::string& word) { return word.empty() ? "needs a value" : ""; };
  CLI::App& command =
      *app.add_subcommand("convert", "Store a model in int8, as a folder that loads anywhere by itself");
  command.footer("Example:\n  whisper_static convert small --precision int8 --output small-int8");
  command.get_formatter()->enable_footer_formatting(false);
  command.add_option("MODEL", options->model, "Name, folder or .pt file")->required()->option_text(" ");
  command.add_option("-o,--output", options->output, "The new folder, for --model to name")
      ->required()
      ->check(not_empty)
      ->option_text("DIR");
  command.add_option("--precision", "Layers that it harms stay in bf16")
      ->expected(1)
      ->check(CLI::IsMember({"int8"}))
      ->option_text("int8");
  command.add_option("--padding", options->padding, "Default: auto, which thins it where that is safe")
      ->check(CLI::IsMember({"auto", "full"}))
      ->option_text("auto|full");
  command.add_option("--calibrate", options->calibration, "Try the shortcuts on this data set or folder of audio")
      ->check(not_empty)
      ->option_text("NAME|PATH");
  command.add_option("--plan", options->plan, "Store this plan, and try nothing")
      ->check(not_empty)
      ->option_text("FILE");
  command.add_option("--device", options->device, "Where the shortcuts are tried")->option_text("auto|cpu|cuda");
  command.add_option("--threads", options->threads, "Default: the physical cores that this process may use")
      ->check(CLI::Range(1, whisper_static::ModelOptions::kMostThreads))
      ->option_text("N");
  command.add_option("--model-dir,--model_dir", options->model_dir, "Where models are downloaded, and looked for")
      ->option_text("DIR");
  command.callback([options] { convert(*options); });
}

}  // namespace ws::cli
