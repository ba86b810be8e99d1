// Ops that show their operands to a study of the model. The study runs eagerly, and may read them on the host.
#pragma once

#include "csrc/engine/engine.h"
#include "kernels/forwarding_ops.h"

namespace ws {

class Watcher : public ForwardingOps {
 public:
  explicit Watcher(const Whisper& model) : model_(model) {}

 protected:
  // Runs up to `slots` requests through the model, with these ops. Request i has the id and the audio slot i.
  std::vector<Result> run(std::vector<Request> requests);

  Ops& ops(Kernel /*kernel*/) const override { return model_.ops; }
  const Whisper& model() const { return model_; }

 private:
  const Whisper& model_;
};

// A request for `samples` as a user would make it: the language is detected, and timestamps are on.
Request probe_request(const WhisperConfig& config, std::span<const float> samples, Padding padding);

}  // namespace ws
