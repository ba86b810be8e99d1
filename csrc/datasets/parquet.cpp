// Parquet's column readers give one value at a time and hold one page. Arrow's table reader would add thread pools,
// which do not survive a fork.
#include "csrc/datasets/parquet.h"

#include <arrow/memory_pool.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <span>
#include <utility>

#include "csrc/datasets/columns.h"
#include "csrc/datasets/lines.h"

namespace ws::datasets {
namespace fs = std::filesystem;
namespace {

// Positions among the leaves of the schema.
struct Columns {
  std::optional<int> bytes, path, text, locale;
  bool is_common_voice = false;
  std::vector<std::string> notes;
};

// The hub's audio is a struct of `bytes` and `path`, whatever its name. Other writers use plain columns.
Columns find_columns(const parquet::SchemaDescriptor& schema, const fs::path& file) {
  Columns columns;
  std::vector<std::string> all, strings(schema.num_columns()), binaries(schema.num_columns());
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    const parquet::ColumnDescriptor& column = *schema.Column(leaf);
    const std::string& name = all.emplace_back(column.path()->ToDotString());
    if (column.physical_type() != parquet::Type::BYTE_ARRAY || column.max_repetition_level() > 0) continue;
    (column.logical_type()->is_string() ? strings : binaries)[leaf] = name;
    if (name.ends_with(".bytes") && (!columns.bytes || name == "audio.bytes")) columns.bytes = leaf;
  }
  const auto leaf_named = [&](const std::string& name) {
    const auto found = std::ranges::find(strings, name);
    return found == strings.end() ? std::nullopt : std::optional<int>(found - strings.begin());
  };
  if (columns.bytes) {
    const std::string& name = all[*columns.bytes];
    columns.path = leaf_named(name.substr(0, name.rfind('.')) + ".path");
  } else {
    columns.bytes = find_column(binaries, Role::kAudio);
    // Beside decoded samples, the path is only a label.
    const auto is_samples = [](const std::string& name) { return name.starts_with("audio.array."); };
    if (std::ranges::none_of(all, is_samples)) columns.path = leaf_named("audio.path");
  }
  if (!columns.path) columns.path = find_column(strings, Role::kAudio);
  columns.text = find_column(strings, Role::kText);
  columns.locale = find_column(strings, Role::kLocale);
  if (!columns.text || (!columns.bytes && !columns.path)) {
    throw NotAClipTable(fmt::format(
        "{} lacks the columns needed: {}. Audio must be an encoded file or a path, and text a string. It has: {}",
        file.native(), expected_columns(), fmt::join(all, ", ")));
  }
  columns.is_common_voice = leaf_named("client_id") && leaf_named("sentence");
  columns.notes = column_notes(strings, file.native());
  return columns;
}

// One column from the top of a file down, across its row groups.
class Cursor {
 public:
  Cursor(parquet::ParquetFileReader& file, std::optional<int> leaf) : file_(file), leaf_(leaf) {}

  // Nothing for a null, or if the file has no such column.
  std::optional<std::string> next() {
    if (!leaf_) return std::nullopt;
    while (!values_ || !values_->HasNext()) {
      values_.reset();
      values_ = std::static_pointer_cast<parquet::ByteArrayReader>(file_.RowGroup(next_group_++)->Column(*leaf_));
    }
    int16_t definition_level = 0;
    int64_t present = 0;
    parquet::ByteArray value;
    values_->ReadBatch(1, &definition_level, nullptr, &value, &present);
    if (present == 0) return std::nullopt;
    return std::string(std::string_view(value));
  }

 private:
  parquet::ParquetFileReader& file_;
  std::optional<int> leaf_;
  int next_group_ = 0;
  std::shared_ptr<parquet::ByteArrayReader> values_;
};

std::unique_ptr<parquet::ParquetFileReader> open_file(const fs::path& file) {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();  // Otherwise a row group's whole column is read at once.
  return parquet::ParquetFileReader::OpenFile(file.string(), /*memory_map=*/false, properties);
}

class Shard {
 public:
  // Without `with_audio`, the audio's pages stay on disk and clips cannot be loaded.
  Shard(const fs::path& file, const ReadOptions& options, bool with_audio)
      : name_(file),
        file_(open_file(file)),
        columns_(find_columns(*file_->metadata()->schema(), file)),
        locator_(file, options, columns_.is_common_voice),
        bytes_(*file_, with_audio ? columns_.bytes : std::nullopt),
        path_(*file_, columns_.path),
        text_(*file_, columns_.text),
        locale_(*file_, columns_.locale) {}

  const Columns& columns() const { return columns_; }
  bool at_end() const { return row_ == file_->metadata()->num_rows(); }

  Row next_row() {
    ++row_;
    std::optional<std::string> text = text_.next();
    if (!text) throw error("the text is null");
    Row row{path_.next().value_or(""), std::move(*text), locale_.next().value_or("")};
    if (!is_utf8(row.text) || !is_utf8(row.path)) throw error("the text or the path is not UTF-8");
    return row;
  }

  Clip next_clip() {
    Row row = next_row();
    std::optional<std::string> bytes = bytes_.next();
    if (!bytes && !row.path.empty()) return locator_.clip(std::move(row));
    const std::string name = row.path.empty() ? fmt::format("{}#{}", name_.native(), row_) : row.path;
    return {name, std::move(row.text), std::move(row.locale),
            whisper_static::Bytes{std::move(bytes).value_or(""), name}};
  }

 private:
  std::runtime_error error(std::string_view cause) const {
    return std::runtime_error(fmt::format("{}, row {}: {}", name_.native(), row_, cause));
  }

  fs::path name_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  Columns columns_;
  AudioLocator locator_;
  Cursor bytes_, path_, text_, locale_;
  int64_t row_ = 0;
};

std::runtime_error unreadable(const fs::path& file, const parquet::ParquetException& error) {
  return std::runtime_error(fmt::format("cannot read {} as Parquet: {}", file.native(), error.what()));
}

class ParquetClips : public ClipReader {
 public:
  ParquetClips(std::vector<fs::path> files, ReadOptions options)
      : files_(std::move(files)), options_(std::move(options)) {}

  std::optional<Clip> next() override {
    try {
      while (!shard_ || shard_->at_end()) {
        shard_.reset();
        if (opened_ == files_.size()) return std::nullopt;
        shard_.emplace(files_[opened_++], options_, /*with_audio=*/true);
      }
      return shard_->next_clip();
    } catch (const parquet::ParquetException& error) {
      throw unreadable(files_[opened_ - 1], error);
    }
  }

 private:
  std::vector<fs::path> files_;
  ReadOptions options_;
  size_t opened_ = 0;
  std::optional<Shard> shard_;
};

}  // namespace

void ws_open_parquet(const std::vector<fs::path>& shards, const ReadOptions& options, Dataset::Contents& contents) {
  contents = {.clip_locales = {}};
  int64_t empty_texts = 0;
  for (const fs::path& file : shards) {
    if (contents.size == options.max_samples) break;
    try {
      Shard shard(file, options, /*with_audio=*/false);
      if (contents.size == 0) {
        contents.description =
            shards.size() == 1 ? file.string() : fmt::format("{} and {} more", file.native(), shards.size() - 1);
        contents.is_common_voice = shard.columns().is_common_voice;
        contents.notes = shard.columns().notes;
      }
      for (; contents.size < options.max_samples && !shard.at_end(); ++contents.size) {
        const Row row = shard.next_row();
        if (row.text.empty()) ++empty_texts;
        contents.clip_locales.insert(row.locale);
      }
    } catch (const parquet::ParquetException& error) {
      throw unreadable(file, error);
    }
  }
  note_empty_texts(empty_texts, contents);
  contents.read = [shards, options] { return std::make_unique<ParquetClips>(shards, options); };
}

}  // namespace ws::datasets
