#include "csrc/audio/decode.h"
#include "csrc/datasets/dataset.h"
#include "csrc/datasets/media_files.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

class FileClips : public ClipReader {
 public:
  explicit FileClips(std::vector<fs::path> files) : files_(std::move(files)) {}

  std::optional<Clip> next() override {
    if (next_ == files_.size()) return std::nullopt;
    const fs::path& file = files_[next_++];
    return Clip{.audio_filepath = file, .load = [file] { return decode_audio(file); }, .is_whole_file = true};
  }

 private:
  std::vector<fs::path> files_;
  size_t next_ = 0;
};

std::unique_ptr<Dataset> open_files(const std::string& name, const std::vector<fs::path>& files) {
  return std::make_unique<Dataset>(Dataset::Contents{.description = name,
                                                     .size = std::ssize(files),
                                                     .read = [files] { return std::make_unique<FileClips>(files); },
                                                     .tables = files});
}

}  // namespace

std::unique_ptr<Dataset> open_audio(const DatasetOptions& options) {
  const fs::path path = options.name;
  if (is_regular_file(path) && datasets::is_media(path)) return open_files(options.name, {path});
  try {
    return open_dataset(options);
  } catch (const std::runtime_error&) {
    std::vector<fs::path> files = datasets::find_media_files(path).files;
    if (files.empty()) throw;
    for (fs::path& file : files) file = path / file;
    return open_files(options.name, files);
  }
}

}  // namespace ws
