// A new folder that appears whole or not at all, and never in place of anything. Failures name it and the cause.
#pragma once

#include <filesystem>

namespace ws::output {

class AtomicFolder {
 public:
  // Starts a hidden draft beside `path`, and makes the folders that lead to it. `path` may be an empty folder.
  explicit AtomicFolder(const std::filesystem::path& path);
  // Removes the draft, unless it was published.
  ~AtomicFolder();
  AtomicFolder(const AtomicFolder&) = delete;
  AtomicFolder& operator=(const AtomicFolder&) = delete;

  // Fill it with AtomicFile, which flushes to disk.
  const std::filesystem::path& draft() const { return draft_; }

  void publish();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace ws::output
