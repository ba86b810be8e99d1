// The options that `serve` and `tune` share.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "csrc/server/options.h"

namespace ws::cli {

inline constexpr int kMostBatchSize = 4096;

// CLI::Range lets "nan" pass.
inline CLI::Validator within(double least, double most) {
  return {[=](const std::string& word) {
            double value = 0;
            const bool fits = CLI::detail::lexical_cast(word, value) && value >= least && value <= most;
            return fits ? "" : fmt::format("expected a number from {:g} to {:g}, not '{}'", least, most, word);
          },
          ""};
}

inline void lay_out_help(CLI::App& app, const std::string& footer) {
  app.footer(footer);
  app.get_formatter()->column_width(38);
  app.get_formatter()->enable_footer_formatting(false);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

inline void declare_serving(CLI::App& app, server::Serving& serving) {
  whisper_static::ModelOptions& model = serving.model;
  app.option_defaults()->group("Model");
  app.add_option("--model", model.model, "A short name such as small, a Hugging Face name or a path; default: turbo")
      ->option_text("NAME|PATH");
  app.add_option("--beam-size", serving.beam_size, "Default: 1, which is greedy")
      ->check(within(1, 32))
      ->option_text("N");
  app.add_option("--device", model.device, "Default: auto")->option_text("auto|cpu|cuda");
  app.add_option("--precision", model.precision, "auto (default), fp32, fp16, bf16, int8 or fp8")->option_text("NAME");
  app.add_option("--padding", model.padding, "auto thins it where that is safe; default: full if a precision is named")
      ->option_text("auto|full");
  app.add_option("--plan", model.plan, "A stored choice of precision and padding")->option_text("FILE");
}

}  // namespace ws::cli
