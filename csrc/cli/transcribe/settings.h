// What the options of `whisper_static transcribe` set. The defaults are those of the `whisper` command.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "csrc/output/writer.h"
#include "whisper_static/transcriber.h"

namespace ws::cli {

// A fault in what was asked for, found before any work is done.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What a line of a manifest may change.
struct ItemSettings {
  whisper_static::TranscribeOptions transcribe{.temperature = {0}, .beam_size = 5, .best_of = 5};
  std::optional<double> temperature_increment = 0.2;
  whisper_static::GenerateOptions generate;
  bool generates = false;  // one of transformers' options was given
  std::optional<int> channel;
  bool each_channel = false;
  std::vector<output::Format> formats = {output::Format::kTxt, output::Format::kVtt, output::Format::kSrt,
                                         output::Format::kTsv, output::Format::kJson};
  output::WriterOptions layout;
  std::optional<std::string> aligned_text;
  std::set<std::string> given;  // the names of the options that are not just defaults

  // wav2vec2 takes none of the defaults that are Whisper's.
  whisper_static::Options decoding(whisper_static::Family family = whisper_static::Family::kWhisper) const;
  output::WriterOptions writer_options() const;
  int beams() const;
};

struct Settings {
  whisper_static::ModelOptions model;
  std::optional<int> gpu;  // from "cuda:N"
  std::optional<std::filesystem::path> config;
  std::vector<std::filesystem::path> manifests;
  std::filesystem::path output_dir = ".";
  bool verbose = true;
  bool skip_existing = false;
  ItemSettings item;

  bool writes_to_stdout() const { return output_dir == "-"; }
};

}  // namespace ws::cli
