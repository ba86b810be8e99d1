// What to evaluate, and the settings of each side that is measured.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "csrc/datasets/dataset.h"
#include "csrc/eval/gate.h"
#include "csrc/text/normalizer.h"
#include "kernels/backend.h"
#include "models/family.h"
#include "models/kv_cache.h"
#include "models/plan.h"

namespace ws {

struct Side {
  Family family = Family::kWhisper;
  CacheKind cache = CacheKind::kStatic;
  bool graph = true;
  Kernels kernels = Kernels::kFused;
  bool refill = true;
  bool fused_attention = true;  // wav2vec2 has this switch, in place of cache and refill
  Plan plan;
  bool operator==(const Side&) const = default;
};

// {switch, value} as the command line spells them.
std::vector<std::pair<std::string, std::string>> describe(const Side& side);

// What transformers does.
Side dynamic_baseline(Precision precision, Family family = Family::kWhisper);

struct AblationStep {
  std::string change;  // such as "cache static"
  Side side;
};

// From `baseline` to `ours`, one switch at a time. The first step is the baseline itself.
std::vector<AblationStep> ablation_steps(const Side& baseline, const Side& ours);

struct EvalOptions {
  DatasetOptions dataset;
  std::string model = "openai/whisper-small";
  std::string language;  // empty: from the data set, else detected; "auto": always detected
  Task task = Task::kTranscribe;
  std::string device = "auto";
  Side side;  // but for its plan, which the next four choose as in PlanOptions
  std::optional<Precision> precision;
  std::optional<bool> thin_padding;
  std::filesystem::path plan;
  std::string calibration;  // a data set
  std::optional<Precision> baseline_precision;
  std::optional<int64_t> batch_size;
  int64_t encoder_batch_size = 0;  // 0 suits the device
  std::optional<int64_t> max_length;
  int beam_size = 1;
  std::optional<int> threads;
  NormalizerKind normalizer = NormalizerKind::kAuto;
  bool baseline = true;
  bool loss = true;
  bool ablate = false;
  int repeat = 1;
  std::filesystem::path compare_to;
  Limits limits;
  std::filesystem::path predictions;
  std::filesystem::path json;
  std::filesystem::path page;
};

// Throws, naming it, if an option is only for the other family of models.
void check_family(const EvalOptions& options, Family family);

// Throws if a limit is not a sensible number, or if the options leave out the figure that it limits.
void check_limits_apply(const EvalOptions& options);

}  // namespace ws
