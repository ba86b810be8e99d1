// Speech data sets, by name or by path, as a stream of clips. docs/datasets.md gives the layouts and rules.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "whisper_static/dataset.h"

namespace ws {

using whisper_static::Clip;
using whisper_static::DatasetOptions;

// 16 kHz mono, on any thread. Throws std::runtime_error if the audio is unreadable.
std::vector<float> load_samples(const Clip& clip);

class ClipReader {
 public:
  virtual ~ClipReader() = default;
  // The next clip in data set order, or nothing at the end.
  virtual std::optional<Clip> next() = 0;
};

// Holds no open file and no thread, so a forked child may read it.
class Dataset {
 public:
  struct Contents {
    std::string description;
    std::string locale;
    bool is_common_voice = false;
    std::vector<std::string> notes;
    int64_t size = 0;
    std::function<std::unique_ptr<ClipReader>()> read;  // Yields at least `size` clips.
    std::vector<std::filesystem::path> tables;          // The files that list the clips.
    std::set<std::string> clip_locales = {""};
  };

  explicit Dataset(Contents contents) : contents_(std::move(contents)) {}

  // For example "demo (synthetic speech)".
  const std::string& description() const { return contents_.description; }
  // The language that the set's name implies, or empty.
  const std::string& locale() const { return contents_.locale; }
  // Every value of Clip::locale, the empty one included.
  const std::set<std::string>& clip_locales() const { return contents_.clip_locales; }
  bool is_common_voice() const { return contents_.is_common_voice; }
  // The limit on a clip's tokens that published results on it have used, if there is one.
  std::optional<int> usual_max_length() const { return is_common_voice() ? std::optional(225) : std::nullopt; }
  // Choices made for the user, such as which table of a folder was taken.
  const std::vector<std::string>& notes() const { return contents_.notes; }
  const std::vector<std::filesystem::path>& tables() const { return contents_.tables; }
  int64_t size() const { return contents_.size; }

  // A fresh pass over size() clips.
  std::unique_ptr<ClipReader> read() const;

  // The same, but with only its first `count` clips.
  Dataset first(int64_t count) const;

  // At most `count` clips, evenly spaced, since neighbours are often alike.
  std::vector<Clip> spread(int64_t count) const;

 private:
  Contents contents_;
};

// Checks every row that will be used, but opens no audio. Throws std::runtime_error, also for an empty data set.
std::unique_ptr<Dataset> open_dataset(const DatasetOptions& options, bool needs_text = true);

// For work that needs no reference text: it also takes a manifest without it, one audio or video file, or a folder of
// them.
std::unique_ptr<Dataset> open_audio(const DatasetOptions& options);

}  // namespace ws
