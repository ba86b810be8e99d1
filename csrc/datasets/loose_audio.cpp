#include "csrc/datasets/dataset.h"
#include "csrc/datasets/media_files.h"
#include "csrc/datasets/rows.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Dataset> open_files(const std::string& name, const std::vector<fs::path>& files) {
  const int64_t size = std::ssize(files);
  const auto clip = [files](int64_t index) {
    const fs::path& file = files[index];
    return Clip{.audio_filepath = file, .audio = whisper_static::File{file}};
  };
  return std::make_unique<Dataset>(Dataset::Contents{
      .description = name, .size = size, .read = datasets::read_by_index(size, clip), .tables = files});
}

}  // namespace

std::unique_ptr<Dataset> open_audio(const DatasetOptions& options) {
  const fs::path path = options.name;
  if (is_regular_file(path) && datasets::is_media(path)) return open_files(options.name, {path});
  try {
    return open_dataset(options, /*needs_text=*/!is_regular_file(path));
  } catch (const std::runtime_error&) {
    std::vector<fs::path> files = datasets::find_media_files(path).files;
    if (files.empty() || options.max_samples.value_or(1) < 1) throw;
    files.resize(std::min<size_t>(files.size(), options.max_samples.value_or(files.size())));
    for (fs::path& file : files) file = path / file;
    return open_files(options.name, files);
  }
}

}  // namespace ws
