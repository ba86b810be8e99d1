// The bound on accepted requests, and the wait for the last of them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace ws::server {

// For any thread.
class TicketOffice {
 public:
  struct Return {
    void operator()(TicketOffice* office) const;
  };
  using Ticket = std::unique_ptr<TicketOffice, Return>;

  explicit TicketOffice(int most) : most_(most) {}

  // Throws Refusal when it is closed.
  void check_open() const;
  // These two throw Refusal when it is full or closed.
  void check() const;
  Ticket take();

  // Gives out no more, and waits until all are back.
  void close();

  int taken() const;

 private:
  void check_locked() const;

  int most_;
  mutable std::mutex mutex_;
  std::condition_variable returned_;
  int taken_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace ws::server
