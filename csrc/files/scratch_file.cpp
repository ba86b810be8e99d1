#include "csrc/files/scratch_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace ws {

ScratchFile::ScratchFile(std::string content)
    : content_(std::move(content)), folder_(std::filesystem::temp_directory_path()) {
  std::string pattern = folder_ / "whisper-static-XXXXXX";
  const int descriptor = mkstemp(pattern.data());
  check(descriptor >= 0);
  unlink(pattern.c_str());
  file_.reset(fdopen(descriptor, "w+b"));
  check(file_ != nullptr);
}

void ScratchFile::append(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() && std::fflush(file_.get()) == 0);
}

std::filesystem::path ScratchFile::path() const { return fmt::format("/proc/self/fd/{}", fileno(file_.get())); }

void ScratchFile::read(const std::function<void(std::string_view)>& sink) const {
  check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  for (std::string piece(64 << 10, '\0'); std::feof(file_.get()) == 0;) {
    const size_t count = std::fread(piece.data(), 1, piece.size(), file_.get());
    check(std::ferror(file_.get()) == 0);
    sink({piece.data(), count});
  }
}

void ScratchFile::check(bool succeeded) const {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot keep {} in {} (TMPDIR)", content_, folder_.string()));
}

}  // namespace ws
