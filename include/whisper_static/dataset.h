// How a data set is named, and what it holds. docs/datasets.md gives the layouts and rules.
#pragma once

#include <cstdint>

#include "whisper_static/audio.h"

namespace whisper_static {

struct DatasetOptions {
  std::string name = "demo";  // demo, common_voice_LANG, librispeech or a path
  std::filesystem::path data_dir;
  std::optional<std::string> split;  // unset means test, or what a folder has instead; one that is set must exist
  std::optional<int64_t> max_samples;
};

struct Clip {
  std::string audio_filepath;
  std::string text;
  std::string locale;  // may be empty
  Audio audio;         // a File, or the Bytes that a table holds
};

}  // namespace whisper_static
