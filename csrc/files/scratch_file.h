// A file in TMPDIR that has no name there, so that not even a crash leaves it behind.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace ws {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// Failures are std::system_error.
class ScratchFile {
 public:
  // `content` appears in errors, as in "cannot keep a long transcript in /tmp".
  explicit ScratchFile(std::string content);

  void append(std::string_view bytes);

  // Opens what has been appended, any number of times, while this object lives.
  std::filesystem::path path() const;

  // Passes on all of it, in pieces.
  void read(const std::function<void(std::string_view)>& sink) const;

 private:
  void check(bool succeeded) const;

  std::string content_;
  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, CloseFile> file_;
};

}  // namespace ws
