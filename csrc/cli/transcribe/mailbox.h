// Hands work from the decoding thread to the main one, so that decoding waits for neither the disk nor the terminal.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace ws::cli {

class Mailbox {
 public:
  using Message = std::function<void()>;

  // Waits only while the reader is far behind.
  void post(Message message) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || messages_.size() < kCapacity; });
    if (!closed_) messages_.push_back(std::move(message));
    changed_.notify_all();
  }

  // Runs what has been posted, waiting at most `timeout` for the first.
  void deliver(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, timeout, [&] { return !messages_.empty(); });
    const std::vector<Message> messages = std::exchange(messages_, {});
    changed_.notify_all();
    lock.unlock();
    for (const Message& message : messages) message();
  }

  // Later messages are dropped.
  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr size_t kCapacity = 4096;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Message> messages_;
  bool closed_ = false;
};

}  // namespace ws::cli
