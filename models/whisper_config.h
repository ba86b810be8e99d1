// What a Whisper checkpoint says about itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ws {

inline constexpr int kWhisperSampleRate = 16000;

// In a prompt, the place of a language token that the model is to choose.
inline constexpr int32_t kDetectLanguage = -1;

enum class Task { kTranscribe, kTranslate };

struct SpecialTokens {
  int32_t start = 0;
  int32_t end = 0;
  int32_t no_timestamps = 0;
  int32_t transcribe = 0;
  int32_t translate = 0;
  std::map<std::string, int32_t> languages;  // by code; empty for an English-only model
  std::vector<int32_t> suppressed;
  std::vector<int32_t> suppressed_at_start;

  // Every Whisper has these around <|notimestamps|>. Timestamps, in steps of 20 ms, fill the rest of the vocabulary.
  int32_t previous_text() const { return no_timestamps - 2; }
  int32_t no_speech() const { return no_timestamps - 1; }
  int32_t first_timestamp() const { return no_timestamps + 1; }

  // The prompt for text without timestamps. An empty `language` is detected. Throws if the model cannot do it.
  std::vector<int32_t> prompt(const std::string& language, Task task) const;

  // The code of the language that a completed prompt names.
  std::string language_of(const std::vector<int32_t>& prompt) const;
};

struct WhisperConfig {
  int64_t mels = 0;
  int64_t width = 0;
  int64_t encoder_layers = 0;
  int64_t encoder_hidden = 0;
  int64_t decoder_layers = 0;
  int64_t decoder_hidden = 0;
  int64_t audio_frames = 0;  // of the encoder; there are twice as many mel frames
  int64_t text_positions = 0;
  int64_t vocabulary = 0;
  SpecialTokens tokens;
  // The cross-attention heads that follow the speech, as (layer, head) in order. If the checkpoint names none, all in
  // the later half of the layers.
  std::vector<std::pair<int64_t, int64_t>> alignment_heads;

  int64_t heads() const;
  int64_t window_samples() const;

  // Reads config.json, and generation_config.json and added_tokens.json where the folder has them.
  static WhisperConfig load(const std::filesystem::path& folder);
};

}  // namespace ws
