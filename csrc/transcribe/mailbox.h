// Work that any thread hands to those that serve it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace ws {

class Mailbox {
 public:
  using Letter = std::function<void()>;
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  // False once it is closed.
  bool post(Letter letter) {
    {
      const std::lock_guard lock(mutex_);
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
    return letter;
  }

  // Letters that it holds can still be taken.
  void close() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Letter> letters_;
  bool closed_ = false;
};

}  // namespace ws
