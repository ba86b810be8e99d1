#include "csrc/output/backlog.h"

#include <cerrno>
#include <system_error>

namespace ws::output {
namespace {

constexpr size_t kMaxBytesInMemory = 64 << 10;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot keep a long transcript in " P_tmpdir);
}

}  // namespace

void Backlog::append(std::string_view text) {
  newer_ += text;
  if (newer_.size() < kMaxBytesInMemory) return;
  if (!older_) older_.reset(std::tmpfile());
  check(older_ && std::fwrite(newer_.data(), 1, newer_.size(), older_.get()) == newer_.size());
  newer_.clear();
}

void Backlog::drain(const Sink& sink) {
  if (older_) {
    check(std::fseek(older_.get(), 0, SEEK_SET) == 0);
    std::string piece(kMaxBytesInMemory, '\0');
    while (std::feof(older_.get()) == 0) {
      const size_t count = std::fread(piece.data(), 1, piece.size(), older_.get());
      check(std::ferror(older_.get()) == 0);
      sink({piece.data(), count});
    }
  }
  sink(newer_);
  *this = {};
}

}  // namespace ws::output
