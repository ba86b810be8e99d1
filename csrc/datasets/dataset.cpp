#include "csrc/datasets/dataset.h"

#include <fmt/format.h>

#include <stdexcept>

#include "csrc/audio/decode.h"
#include "csrc/datasets/demo.h"
#include "csrc/datasets/local.h"
#include "csrc/datasets/named.h"

namespace ws {
namespace {

// Stops at the last row that was checked, and does not let a pass end early unnoticed.
class CountedClips : public ClipReader {
 public:
  CountedClips(std::unique_ptr<ClipReader> clips, int64_t size, std::string description)
      : clips_(std::move(clips)), remaining_(size), description_(std::move(description)) {}

  std::optional<Clip> next() override {
    if (remaining_ == 0) return std::nullopt;
    --remaining_;
    std::optional<Clip> clip = clips_->next();
    if (!clip) throw std::runtime_error(fmt::format("{} has lost rows since it was opened", description_));
    return clip;
  }

 private:
  std::unique_ptr<ClipReader> clips_;
  int64_t remaining_;
  std::string description_;
};

Dataset::Contents open_contents(const DatasetOptions& options, bool needs_text) {
  datasets::ReadOptions read{.needs_text = needs_text};
  if (options.max_samples) read.max_samples = *options.max_samples;

  if (options.name == "demo") {
    if (!options.data_dir.empty()) {
      throw std::runtime_error("--data-dir needs a --dataset, such as common_voice_hi or librispeech");
    }
    if (options.split.value_or("test") != "test") {
      throw std::runtime_error(fmt::format("demo has no split named '{}', only test", *options.split));
    }
    return datasets::open_demo(read);
  }
  if (options.name == "librispeech") return datasets::open_named_librispeech(options, read);
  if (const auto language = datasets::common_voice_language(options.name)) {
    return datasets::open_named_common_voice(*language, options, read);
  }
  if (!std::filesystem::exists(options.name)) {
    throw std::runtime_error(fmt::format(
        "unknown data set '{}': expected demo, common_voice_LANG, librispeech or a path that exists", options.name));
  }
  read.audio_dir = options.data_dir;
  return datasets::open_local(options.name, options.split, read);
}

}  // namespace

std::vector<float> load_samples(const Clip& clip) {
  if (const auto* file = std::get_if<whisper_static::File>(&clip.audio)) {
    return decode_audio_segment(file->path, file->offset, file->duration);
  }
  const auto& bytes = std::get<whisper_static::Bytes>(clip.audio);
  return decode_audio(std::as_bytes(std::span(bytes.data)), bytes.name);
}

std::unique_ptr<ClipReader> Dataset::read() const {
  return std::make_unique<CountedClips>(contents_.read(), contents_.size, contents_.description);
}

Dataset Dataset::first(int64_t count) const {
  Contents fewer = contents_;
  fewer.size = std::min(fewer.size, count);
  return Dataset(std::move(fewer));
}

std::vector<Clip> Dataset::spread(int64_t count) const {
  const int64_t wanted = std::min(size(), count);
  const auto reader = read();
  std::vector<Clip> clips;
  for (int64_t index = 0; std::ssize(clips) < wanted; ++index) {
    Clip clip = reader->next().value();
    if (index == std::ssize(clips) * size() / wanted) clips.push_back(std::move(clip));
  }
  return clips;
}

std::unique_ptr<Dataset> open_dataset(const DatasetOptions& options, bool needs_text) {
  if (options.max_samples && *options.max_samples < 1) {
    throw std::runtime_error(fmt::format("--max-samples must be at least 1, not {}", *options.max_samples));
  }
  if (!options.data_dir.empty() && !std::filesystem::exists(options.data_dir)) {
    throw std::runtime_error(fmt::format("--data-dir {} does not exist", options.data_dir.native()));
  }
  Dataset::Contents contents = open_contents(options, needs_text);
  if (contents.size == 0) throw std::runtime_error(fmt::format("{} has no clips", contents.description));
  return std::make_unique<Dataset>(std::move(contents));
}

}  // namespace ws
