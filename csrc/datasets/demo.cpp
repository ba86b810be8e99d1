#include "csrc/datasets/demo.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "csrc/datasets/manifest.h"

namespace ws::datasets {
namespace {

std::string_view demo_file(std::string_view name) {
  const auto files = demo_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw std::runtime_error("this build lacks the demo file " + std::string(name));
  return file->bytes;
}

}  // namespace

Dataset::Contents open_demo(const ReadOptions& options) {
  std::vector<Clip> clips;
  std::set<std::string> locales;
  std::istringstream manifest{std::string(demo_file("manifest.jsonl"))};
  for (std::string line; std::ssize(clips) < options.max_samples && std::getline(manifest, line);) {
    const Row row = parse_manifest_line(line);
    const std::string name = "demo/" + row.path;
    clips.push_back({name, row.text, row.locale, whisper_static::Bytes{std::string(demo_file(row.path)), name}});
    locales.insert(row.locale);
  }
  return {.description = "demo (synthetic speech)",
          .size = std::ssize(clips),
          .read = read_by_index(std::ssize(clips), [clips](int64_t index) { return clips[index]; }),
          .clip_locales = locales};
}

}  // namespace ws::datasets
