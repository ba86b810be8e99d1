#include "csrc/datasets/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace ws::datasets {
namespace fs = std::filesystem;
namespace {

class RowClips : public ClipReader {
 public:
  RowClips(std::unique_ptr<RowReader> rows, AudioLocator locator)
      : rows_(std::move(rows)), locator_(std::move(locator)) {}

  std::optional<Clip> next() override {
    std::optional<Row> row = rows_->next();
    return row ? std::optional(locator_.clip(std::move(*row))) : std::nullopt;
  }

 private:
  std::unique_ptr<RowReader> rows_;
  AudioLocator locator_;
};

class IndexedClips : public ClipReader {
 public:
  IndexedClips(int64_t size, std::function<Clip(int64_t)> clip_at) : size_(size), clip_at_(std::move(clip_at)) {}

  std::optional<Clip> next() override { return index_ < size_ ? std::optional(clip_at_(index_++)) : std::nullopt; }

 private:
  int64_t size_;
  int64_t index_ = 0;
  std::function<Clip(int64_t)> clip_at_;
};

}  // namespace

AudioLocator::AudioLocator(const fs::path& table, const ReadOptions& options, bool is_common_voice)
    : is_common_voice_(is_common_voice) {
  for (const fs::path& folder : {options.audio_dir, fs::absolute(table).parent_path()}) {
    if (folder.empty()) continue;
    const fs::path base = fs::canonical(folder);
    folders_.push_back(is_common_voice ? base / "clips" : base);
    folders_.push_back(is_common_voice ? base : base / "clips");
  }
  folders_.push_back(fs::current_path());  // NeMo's own scripts write paths from where they ran.
}

// A file that is nowhere gets the path in the likeliest folder, for its error to name.
fs::path AudioLocator::locate(const std::string& written) const {
  fs::path name = written;
  if (is_common_voice_ && !name.has_extension()) name += ".mp3";
  std::string from_windows = name;
  std::ranges::replace(from_windows, '\\', '/');
  for (const fs::path& spelling : {name, fs::path(from_windows)}) {
    for (const fs::path& folder : folders_) {
      std::error_code unreachable;
      if (fs::exists(folder / spelling, unreachable)) return folder / spelling;
    }
  }
  return folders_.front() / name;
}

Clip AudioLocator::clip(Row row) const {
  const whisper_static::File file{
      .path = locate(row.path), .offset = row.offset.value_or(0), .duration = row.offset ? row.duration : std::nullopt};
  return {file.path, std::move(row.text), std::move(row.locale), file};
}

Dataset::Contents contents_of_rows(const fs::path& table, const ReadOptions& options, bool is_common_voice,
                                   const std::function<std::unique_ptr<RowReader>()>& read_rows) {
  Dataset::Contents contents{.description = table.string(), .is_common_voice = is_common_voice, .clip_locales = {}};
  int64_t empty_texts = 0;
  for (const auto rows = read_rows(); contents.size < options.max_samples; ++contents.size) {
    const std::optional<Row> row = rows->next();
    if (!row) break;
    if (row->text.empty() && options.needs_text) ++empty_texts;
    contents.clip_locales.insert(row->locale);
  }
  note_empty_texts(empty_texts, contents);
  contents.read = [read_rows, locator = AudioLocator(table, options, is_common_voice)] {
    return std::make_unique<RowClips>(read_rows(), locator);
  };
  return contents;
}

void note_empty_texts(int64_t count, Dataset::Contents& contents) {
  if (count > 0) contents.notes.push_back(fmt::format("the text is empty in {} of {} rows", count, contents.size));
}

std::function<std::unique_ptr<ClipReader>()> read_by_index(int64_t size, std::function<Clip(int64_t)> clip_at) {
  return [size, clip_at = std::move(clip_at)] { return std::make_unique<IndexedClips>(size, clip_at); };
}

}  // namespace ws::datasets
