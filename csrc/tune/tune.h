// `whisper_static tune`, from its options to its files.
#pragma once

#include <filesystem>
#include <string>

#include "csrc/datasets/dataset.h"
#include "csrc/server/options.h"
#include "csrc/tune/plan.h"

namespace ws::tune {

struct Options {
  Goal goal;  // but for its clips
  server::Serving serving;
  DatasetOptions dataset;
  std::string language;
  nlohmann::ordered_json model_config = nlohmann::ordered_json::object();  // what the config repeats of the options
  std::filesystem::path output;
  std::filesystem::path report_dir;
};

// Prints its trials as they end. Returns whether a setting met the goal. Throws if nothing could be measured.
bool tune(const Options& options);

}  // namespace ws::tune
