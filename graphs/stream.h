// An ordered queue of work on one device, which can also be captured once and replayed.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ws {

class Graph {
 public:
  virtual ~Graph() = default;
  virtual void replay() = 0;
};

// A place in a stream.
class Event {
 public:
  virtual ~Event() = default;
  // Moves it behind everything that has been launched.
  virtual void record() = 0;
  // Returns when the work before it is done. Later work goes on meanwhile.
  virtual void wait() = 0;
};

class Stream {
 public:
  virtual ~Stream() = default;

  // Whether a launch may return before its work is done.
  virtual bool is_asynchronous() const = 0;

  // Records the launches that `issue` makes, without running them. Addresses and shapes are bound now, and host code
  // in `issue` does not run again: whatever differs between replays has to be data in a tensor.
  virtual std::unique_ptr<Graph> capture(const std::function<void()>& issue) = 0;
  // Whether work should run once before it is captured, for libraries to make their plans.
  virtual bool needs_warm_up() const = 0;

  // Launches ATen calls, which bring their own parallelism.
  virtual void launch_aten(std::function<void()> calls) = 0;
  // Launches calls(share, shares) for each share of some ATen work, where the stream has the threads and ATen has none.
  virtual void launch_aten_shares(std::function<void(int share, int shares)> calls) {
    launch_aten([calls = std::move(calls)] { calls(0, 1); });
  }

  // The rest is for the host's dealings with the device, and cannot be captured.

  // Launches a copy of what `host` holds now.
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  // Launches a copy into host_memory(), which may be read once a later event has been waited for.
  virtual void download(void* host, const void* device, size_t bytes) = 0;
  // Zeros. Releasing them waits for any download.
  virtual std::shared_ptr<void> host_memory(size_t bytes) = 0;

  virtual std::unique_ptr<Event> make_event() = 0;

  // Returns when everything that has been launched is done.
  void synchronize() {
    const std::unique_ptr<Event> event = make_event();
    event->record();
    event->wait();
  }
};

}  // namespace ws
