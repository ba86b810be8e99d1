#include "csrc/output/backlog.h"

namespace ws::output {
namespace {

constexpr size_t kMaxBytesInMemory = 64 << 10;

}  // namespace

void Backlog::append(std::string_view text) {
  newer_ += text;
  if (newer_.size() < kMaxBytesInMemory) return;
  if (!older_) older_.emplace("a long transcript");
  older_->append(newer_);
  newer_.clear();
}

void Backlog::drain(const Sink& sink) {
  if (older_) older_->read(sink);
  sink(newer_);
  *this = {};
}

}  // namespace ws::output
