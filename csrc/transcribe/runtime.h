// A model on its device, with an engine and all that transcription has to know of them.
#pragma once

#include <memory>

#include "csrc/transcribe/transcription.h"

namespace ws {

class WindowEngine;

class Runtime {
 public:
  // Throws std::runtime_error.
  explicit Runtime(const api::ModelOptions& options);
  ~Runtime();

  WindowEngine& engine();
  const Recognizer& model() const { return *model_; }
  int64_t slots() const { return slots_; }
  int threads() const { return threads_; }
  const std::filesystem::path& folder() const { return folder_; }
  const std::string& description() const { return description_; }

  // For the thread that drives the engine to call first.
  void adopt_thread() const;

 private:
  struct Loaded;
  struct Choices;
  void load_whisper(const api::ModelOptions& options, const Choices& choices);
  void load_ctc(const api::ModelOptions& options, const Choices& choices);

  std::unique_ptr<Loaded> loaded_;
  std::unique_ptr<Recognizer> model_;
  int64_t slots_ = 0;
  int threads_;
  int aten_threads_ = 1;
  std::filesystem::path folder_;
  std::string description_;
};

}  // namespace ws
