// The weights of a converted folder: each tensor that the model reads, in no more bits than it keeps.
#pragma once

#include <filesystem>

#include "models/plan.h"

namespace ws::converted {

// `plan` is in int8. Whisper's bytes depend on nothing but it and the checkpoint. wav2vec2's are balanced by a run on
// this processor.
void write_weights(const std::filesystem::path& file, const std::filesystem::path& model_folder, const Plan& plan);

}  // namespace ws::converted
