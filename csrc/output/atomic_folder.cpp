#include "csrc/output/atomic_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <stdexcept>
#include <system_error>

namespace ws::output {
namespace {

namespace fs = std::filesystem;

dev_t device_of(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_dev;
}

void check_free(const fs::path& path) {
  if (!exists(symlink_status(path))) return;
  if (!is_directory(path) || !is_empty(path)) {
    throw std::runtime_error(path.string() +
                             " already exists, and is never overwritten: remove it, or name a new folder");
  }
  if (equivalent(path, ".") || device_of(path) != device_of(path.parent_path())) {
    throw std::runtime_error(path.string() + " is the working folder or a mount point: name a new folder inside it");
  }
}

}  // namespace

AtomicFolder::AtomicFolder(const fs::path& path) : path_(weakly_canonical(absolute(path))) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  check_free(path_);
  draft_ = path_.parent_path() / fmt::format(".whisper-static-{}-{:08x}", getpid(), std::random_device()());
  std::error_code error;
  create_directories(draft_, error);
  if (error) throw std::system_error(error, "cannot create " + path_.string());
}

AtomicFolder::~AtomicFolder() {
  std::error_code ignored;
  if (!draft_.empty()) remove_all(draft_, ignored);
}

// A rename fails rather than replace a file, or a folder that has been filled meanwhile.
void AtomicFolder::publish() {
  if (const int descriptor = open(draft_.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);  // the names of its files, where the file system can
    close(descriptor);
  }
  std::error_code error;
  rename(draft_, path_, error);
  if (error) throw std::system_error(error, "cannot create " + path_.string());
  draft_.clear();
}

}  // namespace ws::output
