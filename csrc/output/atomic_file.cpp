#include "csrc/output/atomic_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace ws::output {

// The draft's name leaves out the file's own, which may already be as long as a name can be.
AtomicFile::AtomicFile(std::filesystem::path path)
    : path_(std::move(path)),
      draft_(path_.parent_path() / fmt::format(".whisper-static-{}-{:08x}", getpid(), std::random_device()())) {
  std::error_code error;
  if (path_.has_parent_path()) create_directories(path_.parent_path(), error);
  if (error) throw std::system_error(error, "cannot create " + path_.parent_path().string());
  file_ = std::fopen(draft_.c_str(), "wbxe");
  check(file_ != nullptr);
}

AtomicFile::~AtomicFile() {
  std::fclose(file_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  is_flushed_ = false;
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void AtomicFile::flush() {
  if (!is_flushed_) check(std::fflush(file_) == 0 && fdatasync(fileno(file_)) == 0);
  is_flushed_ = true;
}

void AtomicFile::publish() {
  flush();
  check(std::rename(draft_.c_str(), path_.c_str()) == 0);
  draft_.clear();
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.publish();
}

}  // namespace ws::output
