// Decodes windows of audio in a fixed number of slots. Samples go in and tokens come out; one thread drives it.
//
// With a static cache on an asynchronous stream, the device stays a step ahead of what the host knows: step() launches
// a step and then reads the state from before it. Rows are planned on the device, so that stale state can only give
// the next step a larger bucket than it needs, or feed a prompt in more steps.
#pragma once

#include <vector>

#include "csrc/engine/audio_slots.h"
#include "csrc/engine/search_slots.h"
#include "csrc/engine/step_shapes.h"

namespace ws {

class Engine {
 public:
  // Allocates every buffer and, for a static cache, captures every graph. `model` must outlive the engine.
  Engine(const Whisper& model, const EngineOptions& options);

  // For a new window. A kept one holds its slot.
  bool has_room() const;
  // Whether every request has been returned or cancelled.
  bool idle() const { return busy_ == 0 && departures_.empty(); }

  // Needs has_room(), or Request::kept. Does not wait for the device. After std::invalid_argument, which is for a
  // faulty request, nothing has changed.
  void admit(const Request& request);
  // Drops the requests with this id, and their windows. Returns whether there was one.
  bool cancel(int64_t id);
  // Frees a kept window that no request is using.
  void release(KeptWindow window);

  // Runs one step for all slots, and returns finished requests: its own, or if it runs ahead, those of two steps ago.
  std::vector<Result> step();

  // Whether the device goes on working after admit() and step() return. A clock must then not be stopped without
  // synchronize(), and the caller can decode audio at no cost.
  bool is_asynchronous() const { return stream_.is_asynchronous(); }
  void synchronize() { stream_.synchronize(); }

  const EngineOptions& options() const { return options_; }
  const GraphStats& graph_stats() const { return stats_; }

 private:
  enum class Phase {
    kFree,
    kWaiting,  // for the encoder; to the device, the slot is still idle
    kRunning,
    kLeaving,  // to be kept, once its result has been returned
    kKept,
  };
  struct Slot {
    Phase phase = Phase::kFree;
    Ticket ticket;

    bool is_busy() const { return phase == Phase::kWaiting || phase == Phase::kRunning; }
  };

  int32_t kept_slot(KeptWindow window) const;
  void start(int32_t slot);
  void free(int64_t slot);
  void scrub(int64_t slot);
  bool encoder_is_due() const;
  void encode_waiting_clips();
  void run_step();
  void release_finished_slots();
  void shrink_batch();
  std::vector<Result> take_results();

  const Whisper& model_;
  Stream& stream_;
  EngineOptions options_;
  bool runs_ahead_;
  StepShapes shapes_;
  GraphStats stats_;
  AudioSlots audio_;
  SearchSlots search_;
  WhisperDecoder decoder_;
  SelfCache self_cache_;
  GraphCache<StepShape> step_graphs_;
  std::unique_ptr<Event> downloaded_;

  std::vector<Slot> slots_;
  std::vector<int32_t> waiting_;
  int64_t waiting_since_ = 0;  // in steps
  std::vector<Departure> departures_;
  int64_t held_ = 0;  // slots that are not free
  int64_t busy_ = 0;
  int64_t span_ = 0;  // the running batch is the slots before this one
  int64_t steps_ = 0;
  bool batch_started_ = false;
};

}  // namespace ws
