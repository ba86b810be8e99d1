// Shares one engine's slots among all submitted items, on a thread of its own.
//
// Items take turns, a window at a time. Only so many are open at once, which bounds memory and finishes a long list
// in order. Short and long audio have separate limits, so that the short never waits for the long to end.
//
// Audio is read on other threads. On the CPU those compete with the engine's team, where one thread that loses its
// core holds up all. So short files are read in bursts that can use every core, during which the engine stands back.
#pragma once

#include <list>
#include <map>
#include <thread>

#include "csrc/transcribe/mailbox.h"
#include "csrc/transcribe/work.h"

namespace ws {

class Runtime;
class WindowEngine;

class Scheduler {
 public:
  // `runtime` must outlive it.
  explicit Scheduler(Runtime& runtime);
  // Cancels what is unfinished.
  ~Scheduler();

  // For any thread.
  api::Job submit(api::Item item);
  bool has_failed() const { return failed_; }

 private:
  using WorkPtr = std::shared_ptr<Work>;
  struct Open {
    WorkPtr work;
    enum class Length { kUnknown, kShort, kLong } length;
  };
  struct Running {
    WorkPtr work;
    int64_t lane;
  };

  void serve();
  int64_t burst_size() const;
  bool can_open_items() const;
  void open_items();
  int64_t count(Open::Length length) const;
  void read_on(const WorkPtr& work);
  void after_reading(const WorkPtr& work, const std::exception_ptr& failure);
  bool open_window();
  void admit(const WorkPtr& work, int64_t lane, Request request);
  void accept(Result result);
  void move_on(const WorkPtr& work);
  void attempt(const WorkPtr& work, const std::function<void()>& action);
  void end(const WorkPtr& work, const std::exception_ptr& failure);
  void fail(const std::exception_ptr& failure);
  void end_all(const std::exception_ptr& failure);

  WindowEngine& engine_;
  const Recognizer& model_;
  int64_t slots_;
  int threads_;

  std::deque<WorkPtr> unopened_;  // these two may hold work that has ended
  std::deque<WorkPtr> put_aside_;
  std::list<Open> open_;                // whose turn is next comes first
  std::map<int64_t, Running> running_;  // by request
  int64_t requests_ = 0;
  int64_t readings_ = 0;
  std::exception_ptr refusal_;  // for all work from now on
  std::atomic<bool> failed_ = false;
  bool stopping_ = false;

  std::shared_ptr<Mailbox> mail_ = std::make_shared<Mailbox>();
  Mailbox for_readers_;
  std::vector<std::jthread> readers_;  // started as they are needed
  std::jthread thread_;
};

}  // namespace ws
