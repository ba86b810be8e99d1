#include "csrc/audio/spool.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace ws {
namespace {

constexpr size_t kPieceBytes = 1 << 16;
constexpr int kLookForStopMs = 50;

std::string name_of(const std::filesystem::path& source) {
  return source == Spool::kStandardInput ? "standard input" : source.string();
}

}  // namespace

bool Spool::is_needed(const std::filesystem::path& source) {
  std::error_code missing;
  return source == kStandardInput || is_fifo(source, missing);
}

// Without O_NONBLOCK, opening would wait for a writer.
Spool::Spool(const std::filesystem::path& source, const std::stop_token& stop) : copy_("a copy of " + name_of(source)) {
  const auto fail = [&](int error) {
    throw std::system_error(error, std::generic_category(), "cannot read " + name_of(source));
  };
  const int descriptor =
      source == kStandardInput ? dup(STDIN_FILENO) : open(source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) fail(errno);
  const std::unique_ptr<const int, decltype([](const int* open) { close(*open); })> closes(&descriptor);
  for (std::string piece(kPieceBytes, 0); !stop.stop_requested();) {
    pollfd input{.fd = descriptor, .events = POLLIN};
    if (poll(&input, 1, kLookForStopMs) <= 0) continue;
    const ssize_t got = read(descriptor, piece.data(), piece.size());
    if (got == 0) return;
    if (got > 0) {
      copy_.append(std::string_view(piece).substr(0, got));
    } else if (errno != EAGAIN && errno != EINTR) {
      fail(errno);
    }
  }
  fail(ECANCELED);
}

}  // namespace ws
