// What a report keeps of each clip: enough to pair it with the same clip of another run.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "csrc/datasets/dataset.h"
#include "csrc/text/error_rate.h"

namespace ws {

struct ClipScore {
  std::string name;
  uint32_t reference_crc32 = 0;
  uint32_t transcript_crc32 = 0;
  std::string language;  // as scored; empty for a clip that failed before detection
  int64_t word_errors = 0;
  int64_t reference_words = 0;
  int64_t character_errors = 0;
  int64_t reference_characters = 0;
  bool loops = false;

  ErrorCounts words() const { return {word_errors, reference_words}; }
  ErrorCounts characters() const { return {character_errors, reference_characters}; }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClipScore, name, reference_crc32, transcript_crc32, language, word_errors,
                                   reference_words, character_errors, reference_characters, loops)

// ClipScore::words or ClipScore::characters.
using Metric = ErrorCounts (ClipScore::*)() const;

ErrorCounts total(std::span<const ClipScore> clips, Metric metric);

// The file's name in valid UTF-8, without its folders, so that a data set may move.
std::string clip_name(const Clip& clip);

uint32_t crc32_of(std::string_view text);

// Whether a run of tokens follows itself at least twice more, and those copies come to 32 tokens or more.
bool repeats_itself(std::span<const int32_t> tokens);

}  // namespace ws
