// A file that appears whole or not at all. Failures name it and the cause.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace ws::output {

class AtomicFile {
 public:
  // Starts a hidden draft beside `path`, and makes the folders that lead to it.
  explicit AtomicFile(std::filesystem::path path);
  // Removes the draft, unless it was published.
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);

  // Puts the draft on disk, which is where a full disk shows.
  void flush();

  // Flushes and then renames, so that not even a power cut leaves half a file.
  void publish();

 private:
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::FILE* file_ = nullptr;
  bool is_flushed_ = false;
};

// For content that is all at hand.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace ws::output
