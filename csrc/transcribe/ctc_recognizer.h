// wav2vec2 for transcription: its alphabet, and which of an item's options it takes.
#pragma once

#include "csrc/ctc/alphabet.h"
#include "csrc/transcribe/transcription.h"
#include "models/wav2vec2_config.h"

namespace ws {

struct CtcRecognizer : Recognizer {
  CtcRecognizer(Wav2Vec2Config config, ctc::Alphabet alphabet)
      : config(std::move(config)), alphabet(std::move(alphabet)) {}
  static CtcRecognizer load(const std::filesystem::path& folder);

  Starter prepare(api::Options options) const override;
  int64_t mels() const override { return 0; }
  int64_t vocabulary() const override { return config.vocabulary; }
  int32_t end_token() const override { return config.blank; }
  std::vector<std::string> languages() const override { return {}; }  // a checkpoint does not say

  Wav2Vec2Config config;
  ctc::Alphabet alphabet;
};

}  // namespace ws
