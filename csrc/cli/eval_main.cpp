// whisper_static_eval: the command line of the evaluation harness.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "csrc/cli/with_config.h"
#include "csrc/eval/evaluate.h"
#include "csrc/eval/page.h"
#include "csrc/eval/table.h"
#include "csrc/measure/output_file.h"

namespace ws {
namespace {

constexpr int kMaxRepeats = 1000;
constexpr int kLimitMissed = 2;

// An option that takes one of a few words.
template <class Target, class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Target& target,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const auto assign = [&target, choices](const std::string& word) {
    target = std::ranges::find(choices, word, &std::pair<std::string, Value>::first)->second;
  };
  return app.add_option_function<std::string>(flag, assign, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->option_text(CLI::detail::join(words, "|"));
}

// An unset shell variable must not switch a check off, and CLI11 would take its empty word as no value.
CLI::Option* refuse_empty(CLI::Option* option) {
  return option->check([](const std::string& word) { return word.empty() ? "needs a value" : ""; });
}

void declare_gate(CLI::App& app, EvalOptions& options) {
  Limits& limits = options.limits;
  const auto add_limit = [&](const std::string& flag, auto& limit, const std::string& unit, const std::string& help) {
    refuse_empty(app.add_option(flag, limit, help))->option_text(unit);
  };
  app.option_defaults()->group("Regression gate (a missed limit makes the exit status 2)");
  refuse_empty(app.add_option("--compare-to", options.compare_to, "Also check accuracy against this earlier --json"))
      ->option_text("FILE");
  add_limit("--min-speedup", limits.min_speedup, "X", "Over the baseline");
  add_limit("--max-wer-increase", limits.max_wer_increase, "POINTS",
            "Over the baseline and --compare-to; CER where it leads");
  add_limit("--max-loss-increase", limits.max_loss_increase, "PERCENT", "Likewise");
  add_limit("--max-extra-loops", limits.max_extra_loops, "N", "Likewise; the WER limit then leaves looping clips out");
}

void declare_options(CLI::App& app, EvalOptions& options) {
  std::vector<std::pair<std::string, std::optional<Precision>>> precisions = {{"auto", std::nullopt}};
  for (size_t i = 0; i < kPrecisionNames.size(); ++i) precisions.emplace_back(kPrecisionNames[i], Precision(i));
  const std::vector<std::pair<std::string, bool>> on_off = {{"on", true}, {"off", false}};

  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)->group("Data");
  app.add_option("--dataset", options.dataset.name,
                 "demo (default), common_voice_LANG, librispeech, or a folder, table, manifest or Parquet file")
      ->option_text("NAME|PATH");
  app.add_option("--data-dir", options.dataset.data_dir, "Where a named data set was downloaded to")
      ->option_text("DIR");
  app.add_option("--split", options.dataset.split, "Default: test")->option_text("NAME");
  app.add_option("--max-samples", options.dataset.max_samples, "Only the first N clips")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()))
      ->option_text("N");

  app.option_defaults()->group("Model");
  app.add_option("--model", options.model, "Name, folder or .pt file; default: " + options.model)
      ->option_text("NAME|PATH");
  app.add_option("--language", options.language, "Code, name or auto; default: the data set's, else detected")
      ->option_text("LANG");
  add_choice<Task, Task>(app, "--task", options.task,
                         {{"transcribe", Task::kTranscribe}, {"translate", Task::kTranslate}}, "Default: transcribe");
  app.add_option("--max-length", options.max_length, "Tokens, prompt included; default: 225 for Common Voice, else 448")
      ->option_text("N");
  app.add_option("--beam-size", options.beam_size, "Default: 1, which is greedy")->option_text("N");

  app.option_defaults()->group("Execution");
  add_choice<std::string, std::string>(app, "--device", options.device,
                                       {{"auto", "auto"}, {"cpu", "cpu"}, {"cuda", "cuda"}}, "Default: auto");
  add_choice(app, "--precision", options.precision, precisions,
             "Default: auto, the shortcuts that this checkpoint can afford");
  add_choice<std::optional<bool>, bool>(app, "--padding", options.thin_padding, {{"auto", true}, {"full", false}},
                                        "auto thins it where that is safe; default: full if a precision is named");
  refuse_empty(app.add_option("--calibrate", options.calibration, "Try the shortcuts on this data set's audio"))
      ->option_text("NAME|PATH");
  refuse_empty(app.add_option("--plan", options.plan, "Take the shortcuts of this plan, or of this earlier --json"))
      ->option_text("FILE");
  app.add_option("--batch-size", options.batch_size, "Clips decoded at once; default: 32")->option_text("N");
  app.add_option("--encoder-batch-size", options.encoder_batch_size, "Of those, the most in one pass of the encoder")
      ->option_text("N");
  app.add_option("--threads", options.threads, "Default: the physical cores that this process may use")
      ->check(CLI::Range(1, whisper_static::ModelOptions::kMostThreads))
      ->option_text("N");

  app.option_defaults()->group("Comparison (our side has the first value of each switch by default)");
  add_choice<CacheKind, CacheKind>(app, "--cache", options.side.cache,
                                   {{"static", CacheKind::kStatic}, {"dynamic", CacheKind::kDynamic}},
                                   "KV cache padded to --max-length, or grown each step");
  add_choice(app, "--graph", options.side.graph, on_off, "Replay captured steps, or run eagerly");
  add_choice<Kernels, Kernels>(app, "--kernels", options.side.kernels,
                               {{"fused", Kernels::kFused}, {"reference", Kernels::kReference}}, "Ours, or plain ATen");
  add_choice(app, "--refill", options.side.refill, on_off, "A finished slot takes the next clip at once");
  add_choice<bool, bool>(app, "--attention", options.side.fused_attention, {{"fused", true}, {"unfused", false}},
                         "For wav2vec2: one kernel, or scores and softmax written out");
  add_choice(app, "--baseline-precision", options.baseline_precision, precisions,
             "Default: auto, which is ours, or the usual float if ours is quantised");
  CLI::Option* alone =
      app.add_flag_callback("--no-baseline", [&] { options.baseline = false; }, "Measure only our side");
  app.add_flag("--ablate", options.ablate, "Go from the baseline to our side one change at a time")->excludes(alone);
  app.add_option("--repeat", options.repeat, "Measure the sides in turn N times, and give intervals")
      ->check(CLI::Range(1, kMaxRepeats))
      ->option_text("N");

  declare_gate(app, options);

  app.option_defaults()->group("Scoring and output");
  app.add_option_function<std::string>(
         "--normalizer", [&](const std::string& word) { options.normalizer = parse_normalizer_kind(word); },
         "auto (default), english, keep-marks, whisper-basic or none")
      ->option_text("NAME");
  app.add_flag_callback("--no-loss", [&] { options.loss = false; }, "Skip the pass that measures the loss");
  app.add_option("--json", options.json, "Write the report")->option_text("FILE");
  app.add_option("--report", options.page, "Also measure --ablate, step times and batch sizes, and write a page")
      ->option_text("FILE.html");
  app.add_option("--predictions", options.predictions, "Write our side's transcripts as JSON lines")
      ->option_text("FILE");
}

int run(int argc, char** argv) {
  CLI::App app("Measures Whisper or wav2vec2 with static shapes beside a dynamic baseline: accuracy, speed and memory.",
               "whisper_static_eval");
  app.footer(
      "Examples:\n"
      "  whisper_static_eval --model openai/whisper-tiny\n"
      "  whisper_static_eval --dataset common_voice_hi --data-dir cv/hi --report report.html\n"
      "  whisper_static_eval --dataset manifest.jsonl --precision fp32 --no-baseline --json exact.json\n"
      "  whisper_static_eval --dataset manifest.jsonl --compare-to exact.json --max-wer-increase 0.5 --min-speedup 4");
  app.get_formatter()->column_width(38);
  app.get_formatter()->enable_footer_formatting(false);
  EvalOptions options;
  declare_options(app, options);
  try {
    cli::parse_with_config(app, {argv + 1, argv + argc});
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  const Job job(options);
  for (const std::string& note : job.notes) fmt::print(stderr, "note: {}\n", note);
  const nlohmann::ordered_json report = evaluate(job);
  fmt::print("{}", format_report(report));
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the table");
  if (!options.json.empty()) OutputFile(options.json).write(report, 2);
  if (!options.page.empty()) OutputFile(options.page).write_text(format_page(report));
  if (report.contains("error")) throw std::runtime_error(report["error"].get<std::string>());
  const auto has_failures = [](const auto& side) { return !side.is_null() && side["failed_samples"] > 0; };
  if (has_failures(report["static"]) || has_failures(report["baseline"])) return 1;
  int status = 0;
  for (const auto& check : report["gate"]) {
    if (check["passed"] == true) continue;
    fmt::print(stderr, "error: a limit was missed: {}\n", check["figure"].get<std::string>());
    status = kLimitMissed;
  }
  return status;
}

}  // namespace
}  // namespace ws

int main(int argc, char** argv) {
  int status = 1;
  try {
    status = ws::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  std::fflush(nullptr);
  std::quick_exit(status);  // LibTorch's static destructors take a tenth of a second
}
