#include "csrc/cli/tune.h"

#include <fmt/chrono.h>

#include "csrc/cli/serving_options.h"
#include "csrc/hub/resolve.h"
#include "csrc/text/languages.h"
#include "csrc/tune/tune.h"
#include "graphs/host_limits.h"

namespace ws::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kNothingQualifies = 2;

void declare_options(CLI::App& app, tune::Options& options) {
  lay_out_help(app,
               "Examples:\n"
               "  whisper_static tune --model small --max-latency-ms 1000 --output tuned.json\n"
               "  whisper_static tune --dataset calls.jsonl --max-latency-ms 3000 --max-latency-percentile 0.99\n\n"
               "The exit status is 2 if no setting meets the limit.");
  tune::Goal& goal = options.goal;
  app.option_defaults()->group("Goal");
  app.add_option("--max-latency-ms", goal.max_latency_ms, "Required. From a request's arrival to its transcript")
      ->required()
      ->check(within(0.001, 1e9))
      ->option_text("MS");
  app.add_option("--max-latency-percentile", goal.percentile, "The share of requests that must meet it; default: 0.95")
      ->check(within(0.5, 0.9999))
      ->option_text("FRACTION");

  app.option_defaults()->group("Search");
  app.add_option("--threads", goal.most_threads, "The most to try; default: the physical cores that it may use")
      ->check(within(1, whisper_static::ModelOptions::kMostThreads))
      ->option_text("N");
  app.add_option("--max-batch-size", goal.most_batch_size, "The most slots to try; default: 32")
      ->check(within(1, kMostBatchSize))
      ->option_text("N");
  app.add_option("--min-duration-sec", goal.least_seconds, "Of a trial under load; default: 10")
      ->check(within(0, 86'400))
      ->option_text("SECONDS");

  app.option_defaults()->group("Requests");
  app.add_option("--dataset", options.dataset.name, "demo (default), a folder of audio, or any data set of the harness")
      ->option_text("NAME|PATH");
  app.add_option("--data-dir", options.dataset.data_dir, "Where a named data set was downloaded to")
      ->option_text("DIR");
  app.add_option("--language", options.language, "What clients will send; default: none, so it is detected")
      ->option_text("LANG");

  declare_serving(app, options.serving);

  app.option_defaults()->group("Output");
  app.add_option("--output", options.output, "The config for --config; default: config.json in the report's folder")
      ->option_text("FILE");
  app.add_option("--report-dir", options.report_dir, "For trials.json and chart.html; default: tune-DATE-TIME")
      ->option_text("DIR");
}

// The model, and of the rest only what was given, so that each command keeps its own defaults. Paths hold anywhere.
nlohmann::ordered_json model_config(const CLI::App& app, const server::Serving& serving) {
  const whisper_static::ModelOptions& model = serving.model;
  nlohmann::ordered_json config = {
      {"model", is_model_path(model.model) ? fs::absolute(model.model).string() : model.model}};
  if (app.count("--beam-size") > 0) config["beam_size"] = serving.beam_size;
  if (app.count("--device") > 0) config["device"] = model.device;
  if (app.count("--precision") > 0) config["precision"] = model.precision;
  if (!model.padding.empty()) config["padding"] = model.padding;
  if (!model.plan.empty()) config["plan"] = absolute(model.plan).string();
  return config;
}

}  // namespace

int run_tune(const std::vector<std::string>& arguments) {
  CLI::App app("Finds the settings with the highest throughput under a latency limit.", "whisper_static tune");
  tune::Options options{.goal = {.most_threads = usable_cores()}};
  declare_options(app, options);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  options.language = options.language.empty() || options.language == "auto" ? "" : language_code(options.language);
  options.model_config = model_config(app, options.serving);
  if (options.report_dir.empty()) {
    options.report_dir =
        fmt::format("tune-{:%F-%H%M%S}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
  }
  return tune::tune(options) ? 0 : kNothingQualifies;
}

}  // namespace ws::cli
