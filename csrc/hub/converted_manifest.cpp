#include "csrc/hub/converted_manifest.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <vector>

#include "models/converted.h"
#include "models/json_file.h"

namespace ws::converted {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Raise it for any change that an earlier version would misread, and go on reading the earlier formats.
constexpr int kFormat = 1;

std::string checksum_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(size_t{256} << 10);
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    XXH3_64bits_update(&state, block.data(), file.gcount());
  if (!file.eof()) throw std::runtime_error("cannot read " + path.string());
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

[[noreturn]] void refuse(const fs::path& file, const std::string& fault) {
  throw std::runtime_error(
      fmt::format("{} {}: copy the folder again, or convert the original again", file.string(), fault));
}

void verify_file(const fs::path& file, uint64_t bytes, const std::string& checksum) {
  if (!is_regular_file(file)) refuse(file, "is missing");
  if (const uint64_t size = file_size(file); size != bytes) {
    const char* cause = file.extension() == ".json" ? "was edited, cut off, or had its line ends changed"
                        : size < bytes              ? "is truncated"
                                                    : "is damaged";
    refuse(file, fmt::format("{} ({} bytes in place of {})", cause, size, bytes));
  }
  if (checksum_of(file) != checksum) refuse(file, "is damaged or was edited (its checksum is not the manifest's)");
}

}  // namespace

std::string make_manifest(const fs::path& folder, bool translates) {
  json files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    files[file.filename().string()] = {{"bytes", file_size(file)}, {"xxh3", checksum_of(file)}};
  }
  nlohmann::ordered_json manifest = {{"format", kFormat}, {"files", files}};
  if (!translates) manifest["translates"] = false;
  return manifest.dump(2) + '\n';
}

bool translates(const fs::path& folder) {
  return parse_json_file(folder / kManifest, [](const json& manifest) { return manifest.value("translates", true); });
}

void verify(const fs::path& folder) {
  const fs::path path = folder / kManifest;
  if (!exists(path)) refuse(path, "is missing");
  parse_json_file(path, [&](const json& manifest) {
    const json& format = manifest.at("format");
    if (format.is_number() && format > kFormat) {
      throw std::runtime_error(
          fmt::format("{} was converted to format {} by a newer whisper-static, and this one reads format {}: update "
                      "it, or convert the original with this one",
                      folder.string(), format.dump(), kFormat));
    }
    if (format != kFormat) refuse(path, "is damaged (there is no format " + format.dump() + ")");
    const json& files = manifest.at("files");
    for (const std::string name : {kWeights, kPlan, "config.json"}) {
      if (!files.contains(name)) refuse(path, "is damaged (it does not list " + name + ")");
    }
    for (const auto& [name, entry] : files.items()) {
      if (fs::path(name).has_parent_path()) refuse(path, "is damaged (it lists " + name + ")");
      verify_file(folder / name, entry.at("bytes"), entry.at("xxh3"));
    }
  });
}

}  // namespace ws::converted
