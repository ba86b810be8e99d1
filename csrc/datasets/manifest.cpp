#include "csrc/datasets/manifest.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "csrc/datasets/cells.h"
#include "csrc/datasets/columns.h"
#include "csrc/datasets/json_line.h"
#include "csrc/datasets/lines.h"

namespace ws::datasets {
namespace {

using nlohmann::json;

std::string string_at(const json& entry, const std::string& key) {
  const json& value = entry.at(key);
  if (!value.is_string()) throw std::runtime_error(fmt::format("'{}' must be a string, not {:.60}", key, value.dump()));
  return value.get<std::string>();
}

std::optional<double> seconds_at(const json& entry, const char* key) {
  const auto value = entry.find(key);
  if (value == entry.end() || value->is_null()) return std::nullopt;
  if (!value->is_number() || value->get<double>() < 0) {
    throw std::runtime_error(fmt::format("'{}' must be a number of seconds from 0 up, not {:.60}", key, value->dump()));
  }
  return value->get<double>();
}

class ManifestRows : public RowReader {
 public:
  ManifestRows(const std::filesystem::path& file, bool needs_text) : lines_(file), needs_text_(needs_text) {}

  std::optional<Row> next() override {
    while (const std::optional<std::string> line = lines_.next()) {
      if (trim(*line).empty()) continue;
      try {
        return parse_manifest_line(trim(*line), needs_text_);
      } catch (const NotAClipTable& error) {
        throw NotAClipTable(lines_.error(error.what()).what());
      } catch (const std::runtime_error& error) {
        throw lines_.error(error.what());
      }
    }
    return std::nullopt;
  }

 private:
  LineReader lines_;
  bool needs_text_;
};

}  // namespace

Row parse_manifest_line(std::string_view line, bool needs_text) {
  const json entry = parse_json_line(line);
  std::vector<std::string> keys;
  for (const auto& item : entry.items()) keys.push_back(item.key());
  const auto path = find_column(keys, Role::kAudio);
  const auto text = find_column(keys, Role::kText);
  const auto locale = find_column(keys, Role::kLocale);
  if (!path) throw NotAClipTable("no 'audio_filepath' key");
  if (!text && needs_text) throw NotAClipTable("no 'text' key");

  Row row{.path = string_at(entry, keys[*path])};
  if (needs_text || (text && !entry.at(keys[*text]).is_null())) row.text = string_at(entry, keys[*text]);
  if (row.path.empty()) throw std::runtime_error("the audio path is empty");
  if (locale && entry.at(keys[*locale]).is_string()) row.locale = string_at(entry, keys[*locale]);
  // Alone, a duration only describes the file, often rounded. As in NeMo, 0 means up to the end.
  row.offset = seconds_at(entry, "offset");
  if (row.offset) row.duration = seconds_at(entry, "duration");
  if (row.duration == 0.0) row.duration.reset();
  return row;
}

Dataset::Contents open_manifest(const std::filesystem::path& file, const ReadOptions& options) {
  return contents_of_rows(file, options, /*is_common_voice=*/false, [file, needs_text = options.needs_text] {
    return std::make_unique<ManifestRows>(file, needs_text);
  });
}

}  // namespace ws::datasets
