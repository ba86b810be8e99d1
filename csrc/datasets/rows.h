// What every layout shares: a request to read, and rows that name audio files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "csrc/datasets/dataset.h"

namespace ws::datasets {

struct ReadOptions {
  int64_t max_samples = std::numeric_limits<int64_t>::max();
  std::filesystem::path audio_dir;  // If set, the first place to look for relative audio paths.
  bool needs_text = true;           // Otherwise the lines of a manifest may lack it.
};

struct Row {
  std::string path, text, locale;
  std::optional<double> offset, duration;  // Seconds. The duration counts only with an offset.
};

class RowReader {
 public:
  virtual ~RowReader() = default;
  virtual std::optional<Row> next() = 0;
};

// Finds the files that a table names.
class AudioLocator {
 public:
  AudioLocator(const std::filesystem::path& table, const ReadOptions& options, bool is_common_voice);

  // The audio is not opened until the clip is loaded.
  Clip clip(Row row) const;

 private:
  std::filesystem::path locate(const std::string& written) const;

  std::vector<std::filesystem::path> folders_;
  bool is_common_voice_;
};

// Checks and counts the rows in one pass, and keeps none: each later pass parses them again.
Dataset::Contents contents_of_rows(const std::filesystem::path& table, const ReadOptions& options, bool is_common_voice,
                                   const std::function<std::unique_ptr<RowReader>()>& read_rows);

// Every word heard in a clip without text counts as an error, which the user should know.
void note_empty_texts(int64_t count, Dataset::Contents& contents);

// For clips that are already listed in memory.
std::function<std::unique_ptr<ClipReader>()> read_by_index(int64_t size, std::function<Clip(int64_t)> clip_at);

}  // namespace ws::datasets
