// An item's options, checked against the model and turned into tokens.
#pragma once

#include "csrc/engine/request.h"
#include "csrc/text/tokenizer.h"
#include "csrc/transcribe/frames.h"
#include "whisper_static/options.h"

namespace ws {

// What transcription has to know of a model and its engine.
struct ModelInfo {
  ModelInfo(WhisperConfig config, Tokenizer tokenizer, int max_beams, bool can_align);

  WhisperConfig config;
  Tokenizer tokenizer;
  int max_beams;
  bool can_align;
  bool can_translate = true;
  std::vector<int32_t> non_speech;  // tokens that start annotations such as "[music]" or "♪"
};

struct Settings {
  // Throws api::Error. `model` must outlive the settings.
  Settings(api::Options options, const ModelInfo& model);

  // The start token, the language (an empty one is detected) and the task.
  std::vector<int32_t> task_tokens(const std::string& spoken, bool timestamps) const;

  const ModelInfo& model;
  api::Options options;
  Task task = Task::kTranscribe;
  api::Script script = api::Script::kAsDecoded;
  std::string language;  // a code; empty to detect it
  Decoding decoding;     // all that is the same for every attempt at every window
  std::vector<int32_t> initial_prompt;
  std::vector<int32_t> hotwords;

 private:
  void settle_language(const api::Language& wanted);
  void settle(const api::TranscribeOptions& wanted);
  void settle(const api::GenerateOptions& wanted);
};

}  // namespace ws
