// Audio and video files that no table lists.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ws::datasets {

// By its extension.
bool is_media(const std::filesystem::path& file);

struct MediaFiles {
  std::vector<std::filesystem::path> files;  // within the folder, sorted
  std::vector<std::string> failures;         // one for each folder that could not be read
};

// At any depth. Hidden files and links to folders are left out.
MediaFiles find_media_files(const std::filesystem::path& folder);

}  // namespace ws::datasets
