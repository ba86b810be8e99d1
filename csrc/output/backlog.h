// Text that waits to be written: in memory while it is short, then in a temporary file that has no name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "csrc/files/scratch_file.h"
#include "csrc/output/writer.h"

namespace ws::output {

class Backlog {
 public:
  void append(std::string_view text);

  // Passes on everything, in order, and forgets it.
  void drain(const Sink& sink);

 private:
  std::optional<ScratchFile> older_;
  std::string newer_;
};

}  // namespace ws::output
