#include "csrc/audio/spool.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <vector>

namespace ws {

bool Spool::is_needed(const std::filesystem::path& source) {
  std::error_code missing;
  return source == kStandardInput || is_fifo(source, missing);
}

Spool::Spool(const std::filesystem::path& source) {
  const bool is_standard_input = source == kStandardInput;
  const std::string name = is_standard_input ? "standard input" : source.string();
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  const auto check_read = [&](bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
  };
  const auto check_write = [&](bool succeeded) {
    if (succeeded) return;
    throw std::system_error(errno, std::generic_category(),
                            fmt::format("cannot keep a copy of {} in {} (TMPDIR)", name, folder.string()));
  };

  const File input(is_standard_input ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(source.c_str(), "rbe"));
  check_read(input != nullptr);
  std::string pattern = folder / "whisper-static-XXXXXX";
  const int descriptor = mkstemp(pattern.data());
  check_write(descriptor >= 0);
  unlink(pattern.c_str());
  copy_.reset(fdopen(descriptor, "wb"));

  std::vector<char> buffer(64 << 10);
  while (std::feof(input.get()) == 0) {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), input.get());
    check_read(std::ferror(input.get()) == 0);
    check_write(std::fwrite(buffer.data(), 1, count, copy_.get()) == count);
  }
  check_write(std::fflush(copy_.get()) == 0);
}

std::filesystem::path Spool::path() const { return fmt::format("/proc/self/fd/{}", fileno(copy_.get())); }

}  // namespace ws
