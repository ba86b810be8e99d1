// An evaluation with every default filled in and every input checked, before any work starts.
#pragma once

#include <memory>

#include "csrc/engine/ctc_engine.h"
#include "csrc/engine/options.h"
#include "csrc/eval/options.h"
#include "csrc/eval/stored_run.h"
#include "csrc/plan/checked_plan.h"
#include "csrc/text/normalizers.h"
#include "csrc/transcribe/ctc_recognizer.h"

namespace ws {

struct Job {
  // The first use of a checkpoint also probes it, in a process of its own, once all else has been checked.
  explicit Job(EvalOptions options);

  // The code to prompt a clip of this locale with, or empty to detect the language.
  std::string language_for(const std::string& locale) const;

  EngineOptions engine_options(const Side& side) const;
  CtcOptions ctc_options(const Side& side) const;
  int64_t window_samples() const;  // a longer clip takes several windows
  Conditions conditions() const;
  Normalizers normalizers() const { return {options.normalizer, options.task == Task::kTranslate, model_folder}; }

  EvalOptions options;
  std::shared_ptr<const Dataset> dataset;
  std::optional<StoredRun> stored;
  std::filesystem::path model_folder;
  std::optional<CtcRecognizer> ctc;  // for wav2vec2, which has no `config` or `max_length`
  WhisperConfig config;
  std::string language;  // for every clip; empty if each has its own or is detected
  DeviceKind device = DeviceKind::kCpu;
  std::string gpu;         // its name, if the device is one
  int64_t free_bytes = 0;  // on the device
  int threads = 1;
  int64_t batch_size = 0;
  int64_t max_length = 0;
  CheckedPlan plan;  // of our side
  Side ours;
  Side baseline;
  std::vector<std::string> notes;  // choices that were made for the user
};

}  // namespace ws
