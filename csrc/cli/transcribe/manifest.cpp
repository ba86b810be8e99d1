#include "csrc/cli/transcribe/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "csrc/cli/transcribe/assignment.h"
#include "csrc/datasets/cells.h"
#include "csrc/datasets/columns.h"
#include "csrc/datasets/json_line.h"
#include "csrc/datasets/lines.h"

namespace ws::cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// As it would be typed on the command line.
Value as_value(const std::string& key, const json& value) {
  const auto scalar = [&](const json& part) {
    if (part.is_structured()) throw UsageError(fmt::format("{}: expected a plain value or a list of them", key));
    return part.is_string() ? part.get<std::string>() : part.dump();
  };
  if (!value.is_array()) return Value(scalar(value));
  std::string list;
  for (const json& part : value) list += (list.empty() ? "" : ", ") + scalar(part);
  return Value(list);
}

fs::path path_at(const json& entry, const std::string& key) {
  std::string path = entry[key].is_string() ? entry[key].get<std::string>() : "";
  if (path.empty() || path.find('\0') != std::string::npos) throw UsageError(fmt::format("{}: expected a path", key));
  return {path};
}

fs::path chosen_stem(const json& entry) {
  fs::path stem = path_at(entry, "output").lexically_normal();
  if (stem.is_absolute() || *stem.begin() == ".." || !stem.has_filename() || stem == ".") {
    throw UsageError(fmt::format("output: expected a name within the output folder, not '{}'", stem.string()));
  }
  return stem;
}

// As in a data set, a duration alone only describes the file.
void read_part(const json& entry, Input& input) {
  const auto seconds = [&](const std::string& key) {
    try {
      return entry.value(key, json()).is_null() ? 0 : as_value(key, entry[key]).real(0);
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("{}: {}", key, error.what()));
    }
  };
  input.offset = seconds("offset");
  if (seconds("duration") > 0) input.duration = seconds("duration");
}

Input read_entry(const json& given, const fs::path& folder, const ItemSettings& defaults,
                 std::set<std::string>& unused_keys) {
  json entry = json::object();
  std::vector<std::string> keys;
  for (const auto& [key, value] : given.items()) {
    if (value.is_object() && find_option(datasets::canonical_name(key)) == nullptr) {
      unused_keys.insert(key);
    } else {
      entry[keys.emplace_back(datasets::canonical_name(key))] = value;
    }
  }
  const auto audio = datasets::find_column(keys, datasets::Role::kAudio);
  if (!audio) throw UsageError("no 'audio' key");
  Input input{.path = folder / path_at(entry, keys[*audio]), .stem_is_chosen = !entry["output"].is_null()};
  input.stem = input.stem_is_chosen ? chosen_stem(entry) : input.path.stem();

  if (!entry["offset"].is_null()) read_part(entry, input);

  std::vector<Assignment> assignments;
  for (const std::string& key : keys) {
    const Option* option = find_option(key);
    if (option == nullptr) {
      if (key != keys[*audio] && key != "output" && key != "offset" && key != "duration") unused_keys.insert(key);
    } else if (option->scope == Option::Scope::kRun) {
      throw UsageError(fmt::format("{0} holds for the whole run: give it as --{0}", key));
    } else if (!entry[key].is_null()) {  // a gap in a table
      assignments.push_back({option, as_value(key, entry[key])});
    }
  }
  Settings settings{.item = defaults};
  if (entry["temperature"].is_array()) settings.item.temperature_increment.reset();  // even a list of one is every try
  assign(settings, assignments, "");
  input.settings = std::make_shared<ItemSettings>(std::move(settings.item));
  return input;
}

Manifest read_lines(datasets::LineReader lines, const fs::path& file, const fs::path& folder,
                    const ItemSettings& defaults) {
  Manifest manifest;
  while (const std::optional<std::string> line = lines.next()) {
    if (datasets::trim(*line).empty()) continue;
    const std::string origin = fmt::format("{}, line {}", file.string(), lines.line_number());
    try {
      const json entry = datasets::parse_json_line(datasets::trim(*line));
      manifest.inputs.push_back(read_entry(entry, folder, defaults, manifest.unused_keys));
      manifest.inputs.back().origin = origin;
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("{}: {}", origin, error.what()));
    }
  }
  if (manifest.inputs.empty()) throw UsageError(file.string() + " lists no audio");
  return manifest;
}

}  // namespace

Manifest read_manifest(const fs::path& file, const ItemSettings& defaults) {
  try {
    if (Spool::is_needed(file)) return read_lines(datasets::LineReader(Spool(file).path()), file, ".", defaults);
    return read_lines(datasets::LineReader(file), file, file.has_parent_path() ? file.parent_path() : ".", defaults);
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace ws::cli
