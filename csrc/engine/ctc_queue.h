// Gathers windows for wav2vec2 until a pass is full. A request needs only its id and samples, and is done in one step.
#pragma once

#include "csrc/engine/ctc_engine.h"
#include "csrc/engine/window_engine.h"

namespace ws {

// CtcOptions::clips for a user's batch size and wish, where 0 leaves it to the device. Throws if one is out of range.
int64_t ctc_clips(DeviceKind device, int64_t batch, int64_t wanted);

class CtcQueue final : public WindowEngine {
 public:
  // `model` must outlive it.
  CtcQueue(const Wav2Vec2& model, const CtcOptions& options) : engine_(model, options) {}

  bool has_room() const override { return std::ssize(waiting_) < engine_.options().clips; }
  bool idle() const override { return waiting_.empty(); }
  void admit(const Request& request) override;
  bool cancel(int64_t id) override;
  void release(KeptWindow) override {}  // it keeps none
  std::vector<Result> step() override;
  bool is_asynchronous() const override { return false; }
  void synchronize() override {}
  const GraphStats& graph_stats() const override { return engine_.graph_stats(); }

 private:
  struct Waiting {
    int64_t id;
    std::vector<float> samples;
  };

  CtcEngine engine_;
  std::vector<Waiting> waiting_;
};

}  // namespace ws
