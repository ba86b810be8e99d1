// A model with the shortcuts that its checkpoint can afford. The first use of a checkpoint measures them; the plan and
// the packed weights are then kept in the user's cache folder.
#pragma once

#include <filesystem>
#include <optional>

#include "csrc/plan/checked_plan.h"
#include "csrc/plan/speech.h"
#include "kernels/backend.h"
#include "models/wav2vec2.h"
#include "models/whisper.h"

namespace ws {

struct PlanOptions {
  std::optional<Precision> precision;  // none: auto
  std::optional<bool> thin_padding;    // none: only if the precision is auto
  std::filesystem::path file;          // a plan, or a report with one, in place of all else
  Speech calibration;                  // empty: the built-in speech
};

// May run the model for a while, on a back end of its own with these threads, and then shows its progress. Throws if
// the options contradict each other or do not suit the checkpoint or the device. Takes both families;
// wav2vec2 has no padding to thin, and its divergence is filed under each kind.
CheckedPlan choose_plan(const std::filesystem::path& model_folder, DeviceKind device, int threads,
                        const PlanOptions& options);

// As Whisper::load, but quantised weights come from the cache, or go there. A converted folder needs none.
Whisper load_model(const std::filesystem::path& model_folder, Ops& ops, const Plan& plan);
Wav2Vec2 load_wav2vec2(const std::filesystem::path& model_folder, Ops& ops, const Plan& plan);

}  // namespace ws
