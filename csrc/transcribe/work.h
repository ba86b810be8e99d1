// A submitted item on its way to its result: its audio, its transcription, and what its owner is told.
#pragma once

#include <atomic>
#include <exception>
#include <future>

#include "csrc/transcribe/transcription.h"
#include "whisper_static/transcriber.h"

namespace ws {

// Belongs to the scheduler's thread, except for has_ended() and the function that next_reading() returns.
class Work {
 public:
  Work(api::Item item, const Recognizer& model);

  // Once.
  std::shared_future<api::Result> result() { return promise_.get_future().share(); }

  // A slice of reading, if one is due. Another thread may run it, until end_reading().
  std::function<void()> next_reading();
  // Throws what the reading threw.
  void end_reading(const std::exception_ptr& failure);

  // These two come between readings.
  bool is_long() const { return recording_.is_long(); }
  void put_aside() { recording_.put_aside(); }

  bool can_open() const { return !reading_ && transcription_ && transcription_->can_open(); }
  // As in Transcription, and these also call the owner back.
  std::optional<Transcription::Opening> open();
  std::optional<Request> accept(int64_t lane, Result result);

  bool is_finished() const { return transcription_ && transcription_->is_finished(); }
  // Hands the result over, with `failure` as its error if there is one.
  void end(const std::exception_ptr& failure);
  bool has_ended() const { return ended_; }

 private:
  void report();

  api::Item item_;  // without its audio and options, once those have moved on
  const Recognizer& model_;
  Recording recording_;
  Recognizer::Starter start_;
  std::unique_ptr<Transcription> transcription_;
  std::vector<api::Segment> segments_;
  std::promise<api::Result> promise_;
  double reported_seconds_ = 0;
  bool reading_ = false;
  std::atomic<bool> ended_ = false;
};

}  // namespace ws
