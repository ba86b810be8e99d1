// From a checkpoint to a folder with its int8 weights and their plan, which loads anywhere by itself.
#pragma once

#include <filesystem>

#include "csrc/plan/load.h"

namespace ws::converted {

// The plan that the checkpoint would run with. If that has no int8, because thinning gains more and the two together do
// harm, then int8 with the full padding. Throws if that does harm too.
CheckedPlan choose_int8_plan(const std::filesystem::path& model_folder, DeviceKind device, int threads,
                             PlanOptions options);

// Fills the empty `folder`.
void write_folder(const std::filesystem::path& folder, const std::filesystem::path& model_folder,
                  const CheckedPlan& checked, bool translates = true);

}  // namespace ws::converted
