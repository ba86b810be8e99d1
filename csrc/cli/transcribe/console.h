// What the user sees. Files are decoded side by side, but their text is printed in their order: that of the first
// unfinished one at once, the others' when their turn comes.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "csrc/cli/transcribe/input.h"
#include "csrc/output/backlog.h"
#include "csrc/terminal/progress.h"

namespace ws::cli {

// A line on stderr, such as "error: ...".
void tell(std::string_view kind, std::string_view message);

class Console {
 public:
  // With `names_files`, stderr says whose text follows.
  Console(std::span<const Input> inputs, bool names_files);

  void print(size_t index, std::string_view text);
  void advance(size_t index, double seconds, double duration);
  void finish(size_t index);
  void error(std::string_view message);

  // Brings the bar up to date.
  void redraw();
  void remove_bar() { bar_.reset(); }

 private:
  void write(std::string_view text);

  std::span<const Input> inputs_;
  bool names_files_;
  size_t turn_ = 0;
  bool turn_is_named_ = false;
  std::map<size_t, output::Backlog> waiting_;
  std::vector<bool> is_finished_;

  int64_t finished_ = 0;
  std::map<size_t, double> shares_;  // that are done, of the files in progress
  double seconds_ = 0;               // that are done, if there is only one file
  std::optional<Progress> bar_;
};

}  // namespace ws::cli
