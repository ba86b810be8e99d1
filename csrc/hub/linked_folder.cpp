#include "csrc/hub/linked_folder.h"

#include <fmt/format.h>

#include <stdexcept>

#include "csrc/hub/digest.h"
#include "csrc/hub/file.h"
#include "csrc/hub/hub.h"

namespace ws::hub {

namespace fs = std::filesystem;

fs::path LinkedFolder::create() const {
  std::string identity;
  for (const auto& [name, target] : links) identity += fmt::format("{:?} -> {:?}\n", name, absolute(target).string());
  for (const auto& [name, text] : texts) identity += fmt::format("{:?} = {:?}\n", name, text);
  fs::path folder = user_cache_folder() / "whisper-static" / "linked" / sha1_of_text(identity);

  const auto check = [&](const std::error_code& error) {
    if (!error || error == std::errc::file_exists) return;
    throw std::runtime_error(
        fmt::format("cannot write to {}: {}. XDG_CACHE_HOME chooses that place", folder.string(), error.message()));
  };
  std::error_code error;
  create_directories(folder, error);
  check(error);
  for (const auto& [name, target] : links) {
    create_symlink(absolute(target), folder / name, error);
    check(error);
  }
  for (const auto& [name, text] : texts) {
    if (!exists(folder / name)) write_atomically(folder / name, text);
  }
  return folder;
}

}  // namespace ws::hub
