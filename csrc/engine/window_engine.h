// What takes windows of audio and gives their results, for either family of models. One thread drives it.
#pragma once

#include <vector>

#include "csrc/engine/request.h"
#include "graphs/graph_cache.h"

namespace ws {

class WindowEngine {
 public:
  virtual ~WindowEngine() = default;

  // For a new window. A kept one holds its slot.
  virtual bool has_room() const = 0;
  // Whether every request has been returned or cancelled.
  virtual bool idle() const = 0;

  // Needs has_room(), or Request::kept. Does not wait for the device. After std::invalid_argument, which is for a
  // faulty request, nothing has changed.
  virtual void admit(const Request& request) = 0;
  // Drops the requests with this id, and their windows. Returns whether there was one.
  virtual bool cancel(int64_t id) = 0;
  // Frees a kept window that no request is using.
  virtual void release(KeptWindow window) = 0;

  // Runs one step for all slots, and returns finished requests.
  virtual std::vector<Result> step() = 0;

  // Whether the device goes on working after admit() and step() return. A clock must then not be stopped without
  // synchronize(), and the caller can decode audio at no cost.
  virtual bool is_asynchronous() const = 0;
  virtual void synchronize() = 0;

  virtual const GraphStats& graph_stats() const = 0;
};

}  // namespace ws
