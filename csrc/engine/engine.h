// Decodes windows of audio in a fixed number of slots. Samples go in and tokens come out; one thread drives it.
//
// With a static cache on an asynchronous stream, the device stays a step ahead of what the host knows: step() launches
// a step and then reads the state from before it. Rows are planned on the device, so that stale state can only give
// the next step a larger bucket than it needs, or feed a prompt in more steps.
#pragma once

#include <vector>

#include "csrc/engine/audio_slots.h"
#include "csrc/engine/request.h"
#include "csrc/engine/step_shapes.h"
#include "graphs/graph_cache.h"
#include "graphs/host_mirror.h"
#include "models/whisper_decoder.h"

namespace ws {

class Engine {
 public:
  // Allocates every buffer and, for a static cache, captures every graph. `model` must outlive the engine.
  Engine(const Whisper& model, const EngineOptions& options);

  bool has_room() const;
  // Whether every request has been returned.
  bool idle() const { return busy_ == 0 && leaving_.empty(); }

  // Needs has_room(). Does not wait for the device.
  void admit(const Request& request);

  // Runs one step for all slots, and returns finished requests: its own, or if it runs ahead, those of two steps ago.
  std::vector<Result> step();

  // Whether the device goes on working after admit() and step() return. A clock must then not be stopped without
  // synchronize(), and the caller can decode audio at no cost.
  bool is_asynchronous() const { return stream_.is_asynchronous(); }
  void synchronize() { stream_.synchronize(); }

  const GraphStats& graph_stats() const { return stats_; }

 private:
  enum class Phase {
    kFree,
    kWaiting,  // for the encoder; to the device, the slot is still idle
    kRunning,
  };
  struct Slot {
    Phase phase = Phase::kFree;
    int64_t id = 0;
  };
  struct Waiting {
    int32_t slot;
    Sequence first_state;
    int64_t since;  // in steps
  };
  // A finished request whose tokens are on their way to the host. Its slot may already have the next one.
  struct Leaving {
    int64_t slot;
    int64_t id;
    Sequence last_state;
  };

  bool encoder_is_due() const;
  void encode_waiting_clips();
  void run_step();
  void release_finished_slots();
  std::vector<Result> take_results();

  const Whisper& model_;
  Stream& stream_;
  EngineOptions options_;
  bool runs_ahead_;
  StepShapes shapes_;
  GraphStats stats_;
  AudioSlots audio_;
  WhisperDecoder decoder_;
  SelfCache self_cache_;
  Sequences sequences_;
  GraphCache<StepShape> step_graphs_;

  HostMirror<Sequence> state_;  // one row, by slot
  HostMirror<int32_t> tokens_;
  HostMirror<float> log_probs_;
  std::unique_ptr<Event> downloaded_;

  std::vector<Slot> slots_;
  std::vector<Waiting> waiting_;  // in the order of the encoder's clips
  std::vector<Leaving> leaving_;
  int64_t busy_ = 0;
  int64_t span_ = 0;  // the running batch is the slots before this one
  int64_t steps_ = 0;
  bool batch_started_ = false;
};

}  // namespace ws
