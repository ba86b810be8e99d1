// Takes one input's results as they come, to the console and to its files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "csrc/cli/transcribe/console.h"
#include "whisper_static/transcriber.h"

namespace ws::cli {

class Delivery {
 public:
  Delivery(const Settings& settings, const Input& input, size_t index, Console& console);

  void on_progress(const whisper_static::Progress& progress);
  void on_segment(whisper_static::Segment segment);

  // Writes the files, or else says why not and returns false.
  bool on_done(const whisper_static::Result& result);

 private:
  void write_outputs(const whisper_static::Transcript& transcript);

  const Settings& settings_;
  const Input& input_;
  size_t index_;
  Console& console_;
  bool awaits_language_;
  std::vector<std::unique_ptr<output::Writer>> writers_;
  std::string failure_;
};

}  // namespace ws::cli
