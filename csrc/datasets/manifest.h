// NeMo manifests: one JSON object a line.
#pragma once

#include <filesystem>
#include <string_view>

#include "csrc/datasets/rows.h"

namespace ws::datasets {

Dataset::Contents open_manifest(const std::filesystem::path& file, const ReadOptions& options);

// Errors give the cause but not the place.
Row parse_manifest_line(std::string_view line, bool needs_text = true);

}  // namespace ws::datasets
