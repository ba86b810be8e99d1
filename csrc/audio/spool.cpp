#include "csrc/audio/spool.h"

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace ws {
namespace {

std::string name_of(const std::filesystem::path& source) {
  return source == Spool::kStandardInput ? "standard input" : source.string();
}

}  // namespace

bool Spool::is_needed(const std::filesystem::path& source) {
  std::error_code missing;
  return source == kStandardInput || is_fifo(source, missing);
}

Spool::Spool(const std::filesystem::path& source) : copy_("a copy of " + name_of(source)) {
  const std::unique_ptr<std::FILE, CloseFile> input(source == kStandardInput ? fdopen(dup(STDIN_FILENO), "rb")
                                                                             : std::fopen(source.c_str(), "rbe"));
  if (input && read_pieces(input.get(), [this](std::string_view piece) { copy_.append(piece); })) return;
  throw std::system_error(errno, std::generic_category(), "cannot read " + name_of(source));
}

}  // namespace ws
