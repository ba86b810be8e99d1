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
#include "csrc/engine/window_engine.h"

namespace ws {

class Engine final : public WindowEngine {
 public:
  // Allocates every buffer and, for a static cache, captures every graph. `model` must outlive the engine.
  Engine(const Whisper& model, const EngineOptions& options);

  bool has_room() const override;
  bool idle() const override { return busy_ == 0 && departures_.empty(); }
  void admit(const Request& request) override;
  bool cancel(int64_t id) override;
  void release(KeptWindow window) override;
  // Returns its own finished requests, or if it runs ahead, those of two steps ago.
  std::vector<Result> step() override;
  bool is_asynchronous() const override { return stream_.is_asynchronous(); }
  void synchronize() override { stream_.synchronize(); }
  const GraphStats& graph_stats() const override { return stats_; }

  const EngineOptions& options() const { return options_; }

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
    bool aligns = false;  // its window does
    std::vector<float> logits;

    bool is_busy() const { return phase == Phase::kWaiting || phase == Phase::kRunning; }
  };

  int32_t kept_slot(KeptWindow window) const;
  void start(int32_t slot);
  void free(int64_t slot);
  void scrub(int64_t slot);
  bool encoder_is_due() const;
  void encode_waiting_clips();
  void run_step();
  void keep_logits(const StepShape& shape);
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
