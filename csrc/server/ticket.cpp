#include "csrc/server/ticket.h"

#include <fmt/format.h>

#include "csrc/server/refusal.h"

namespace ws::server {

void TicketOffice::Return::operator()(TicketOffice* office) const {
  const std::scoped_lock lock(office->mutex_);
  --office->taken_;
  office->returned_.notify_all();
}

void TicketOffice::check_open() const {
  if (closed_) throw Refusal(503, "shutting_down", "the server is shutting down");
}

void TicketOffice::check_locked() const {
  check_open();
  if (taken_ < most_) return;
  throw Refusal(429, "queue_full", fmt::format("the server is at its limit of {} requests; try again soon", most_));
}

void TicketOffice::check() const {
  const std::scoped_lock lock(mutex_);
  check_locked();
}

TicketOffice::Ticket TicketOffice::take() {
  const std::scoped_lock lock(mutex_);
  check_locked();
  ++taken_;
  return Ticket(this);
}

void TicketOffice::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  returned_.wait(lock, [this] { return taken_ == 0; });
}

int TicketOffice::taken() const {
  const std::scoped_lock lock(mutex_);
  return taken_;
}

}  // namespace ws::server
