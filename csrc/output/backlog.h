// Text that waits to be written: in memory while it is short, then in a temporary file that has no name.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "csrc/output/writer.h"

namespace ws::output {

class Backlog {
 public:
  void append(std::string_view text);

  // Passes on everything, in order, and forgets it.
  void drain(const Sink& sink);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<std::FILE, Close> older_;
  std::string newer_;
};

}  // namespace ws::output
