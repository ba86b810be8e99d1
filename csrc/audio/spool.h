// A pipe's bytes on disk. Transcription reads its audio twice, and some containers keep their index at the end.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace ws {

class Spool {
 public:
  static constexpr char kStandardInput[] = "-";

  // Whether `source` can be read only once: standard input, or a pipe with a name.
  static bool is_needed(const std::filesystem::path& source);

  // Reads `source` to its end. The copy is in TMPDIR, and has no name there, so not even a crash leaves it behind.
  explicit Spool(const std::filesystem::path& source);

  // Opens the copy, any number of times, while this object lives.
  std::filesystem::path path() const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<std::FILE, Close>;

  File copy_;
};

}  // namespace ws
