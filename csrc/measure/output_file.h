// A file whose every piece is on disk as soon as it is written.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <system_error>

namespace ws {

class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, std::ios::openmode mode = std::ios::trunc)
      : path_(std::move(path)), out_(is_stdout(path_) ? std::cout : file_) {
    if (&out_ == &file_) file_.open(path_, mode);
    check();
  }

  // Opening that again would truncate the file that the shell has redirected it to.
  static bool is_stdout(const std::filesystem::path& path) {
    std::error_code not_a_file;
    return equivalent(path, "/dev/stdout", not_a_file);
  }

  // Throws now if `path` could not be written later. What is there stays as it is.
  static void check_writable(const std::filesystem::path& path) {
    const bool existed = exists(symlink_status(path));
    const OutputFile probe(path, std::ios::app);
    if (!existed) remove(path);
  }

  // A negative `indent` writes one line. File names need not be UTF-8, so bad bytes are replaced.
  void write(const nlohmann::ordered_json& value, int indent = -1) {
    write_text(value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  }

  void write_text(std::string_view text) {
    out_ << text << std::flush;
    check();
  }

 private:
  void check() const {
    if (!out_) throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }

  std::filesystem::path path_;
  std::ofstream file_;
  std::ostream& out_;
};

}  // namespace ws
