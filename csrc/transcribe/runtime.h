// A model on its device, with an engine and all that transcription has to know of them.
#pragma once

#include <memory>

#include "csrc/transcribe/settings.h"

namespace ws {

class Engine;

class Runtime {
 public:
  // Throws std::runtime_error.
  explicit Runtime(const api::ModelOptions& options);
  ~Runtime();

  Engine& engine();
  const ModelInfo& model() const { return *model_; }
  int64_t slots() const { return slots_; }
  int threads() const { return threads_; }
  const std::string& description() const { return description_; }

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
  std::optional<ModelInfo> model_;
  int64_t slots_ = 0;
  int threads_;
  std::string description_;
};

}  // namespace ws
