// Work that any thread hands to those that serve it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace ws {

class Mailbox {
 public:
  using Letter = std::function<void()>;
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  explicit Mailbox(size_t capacity = SIZE_MAX) : capacity_(capacity) {}

  // Waits while it is full. False once it is closed.
  bool post(Letter letter) {
    {
      std::unique_lock lock(mutex_);
      emptied_.wait(lock, [this] { return closed_ || letters_.size() < capacity_; });
      if (closed_) return false;
      letters_.push_back(std::move(letter));
    }
    changed_.notify_one();
    return true;
  }

  // The oldest letter; none if the deadline passes, or it is closed, while it is empty.
  Letter take(Clock::time_point deadline = kNever) {
    std::unique_lock lock(mutex_);
    const auto ready = [this] { return closed_ || !letters_.empty(); };
    if (deadline == kNever) {
      changed_.wait(lock, ready);  // a wait until then overflows, and spins
    } else if (deadline > Clock::now()) {
      changed_.wait_until(lock, deadline, ready);
    }
    if (letters_.empty()) return nullptr;
    Letter letter = std::move(letters_.front());
    letters_.pop_front();
    emptied_.notify_one();
    return letter;
  }

  // Waits until the deadline for a letter, and runs all that are there by then.
  void deliver(Clock::time_point deadline) {
    const Letter first = take(deadline);
    if (!first) return;
    size_t others = 0;
    {
      const std::lock_guard lock(mutex_);
      others = letters_.size();
    }
    first();
    for (Letter letter; others > 0 && (letter = take({})); --others) letter();
  }

  // Letters that it holds can still be taken.
  void close() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
    }
    changed_.notify_all();
    emptied_.notify_all();
  }

 private:
  size_t capacity_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::condition_variable changed_;
  std::deque<Letter> letters_;
  bool closed_ = false;
};

}  // namespace ws
