// A pipe's bytes on disk. Transcription reads its audio twice, and some containers keep their index at the end.
#pragma once

#include <filesystem>
#include <stop_token>

#include "csrc/files/scratch_file.h"

namespace ws {

class Spool {
 public:
  static constexpr char kStandardInput[] = "-";

  // Whether `source` can be read only once: standard input, or a pipe with a name.
  static bool is_needed(const std::filesystem::path& source);

  // Reads `source` to its end. Throws soon after a stop, even if the pipe has stalled.
  explicit Spool(const std::filesystem::path& source, const std::stop_token& stop = {});

  // Opens the copy, any number of times, while this object lives.
  std::filesystem::path path() const { return copy_.path(); }

 private:
  ScratchFile copy_;
};

}  // namespace ws
