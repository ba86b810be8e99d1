// An item's options, checked against the model and turned into tokens.
#pragma once

#include "csrc/text/tokenizer.h"
#include "csrc/transcribe/transcription.h"

namespace ws {

// What transcription has to know of a Whisper model and its engine.
struct ModelInfo : Recognizer {
  ModelInfo(WhisperConfig config, Tokenizer tokenizer, int max_beams, bool can_align);

  Starter prepare(api::Options options) const override;
  int64_t mels() const override { return config.mels; }
  int64_t vocabulary() const override { return config.vocabulary; }
  int32_t end_token() const override { return config.tokens.end; }
  std::vector<std::string> languages() const override;

  WhisperConfig config;
  Tokenizer tokenizer;
  int max_beams;
  bool can_align;
  bool can_translate = true;
  std::vector<int32_t> non_speech;  // tokens that start annotations such as "[music]" or "♪"
};

struct Settings {
  // Throws api::Error. `model` must outlive the settings. EvaluateOptions are for ModelInfo::prepare() to resolve.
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
