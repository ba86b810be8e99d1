// The files that mark a folder as one that `whisper_static convert` wrote. docs/models.md describes them.
#pragma once

#include <filesystem>

namespace ws::converted {

inline constexpr const char* kManifest = "whisper_static_manifest.json";
inline constexpr const char* kPlan = "plan.json";
// Not model.safetensors, whose integers another program would take for the weights themselves.
inline constexpr const char* kWeights = "whisper_static.safetensors";

// Also true of one that is incomplete.
inline bool is_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return !folder.empty() && (exists(folder / kManifest, ignored) || exists(folder / kWeights, ignored));
}

}  // namespace ws::converted
