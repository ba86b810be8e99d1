#include "csrc/datasets/media_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "csrc/datasets/cells.h"
#include "csrc/datasets/columns.h"

namespace ws::datasets {
namespace {

namespace fs = std::filesystem;

// Beside those that data sets use.
constexpr std::string_view kMoreExtensions[] = {".3gp", ".ac3", ".aifc", ".ape",  ".avi",  ".flv", ".m2ts", ".m4b",
                                                ".m4v", ".mp2", ".mpeg", ".mpg",  ".mpga", ".mts", ".mxf",  ".ogv",
                                                ".spx", ".ts",  ".w64",  ".weba", ".wmv",  ".wv"};

void add_folder(const fs::path& folder, const fs::path& within, MediaFiles& found) {
  std::error_code error;
  std::vector entries(fs::directory_iterator(folder, error), fs::directory_iterator());
  if (error) found.failures.push_back(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      if (!entry.is_symlink()) add_folder(entry.path(), within / name, found);
    } else if (is_media(name) && !entry.is_other(error)) {
      found.files.push_back(within / name);
    }
  }
}

}  // namespace

bool is_media(const fs::path& file) {
  return has_audio_extension(file.native()) ||
         std::ranges::count(kMoreExtensions, to_lower(file.extension().native())) > 0;
}

MediaFiles find_media_files(const fs::path& folder) {
  MediaFiles found;
  add_folder(folder, {}, found);
  return found;
}

}  // namespace ws::datasets
