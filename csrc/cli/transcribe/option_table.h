// Every option, once: for the command line, for manifests and for --help.
#pragma once

#include <span>
#include <string_view>

#include "csrc/cli/transcribe/settings.h"
#include "csrc/cli/transcribe/value.h"

namespace ws::cli {

struct Option {
  enum class Scope {
    kRun,         // not for a manifest's line
    kItem,        // for any item
    kTranscribe,  // only for openai-whisper's decoding
    kGenerate,    // only for transformers', which it chooses
  };
  static constexpr std::string_view kBoolean = "[True|False]";

  std::string_view name;  // with underscores
  std::string_view value;
  Scope scope;
  std::string_view help;
  void (*set)(Settings&, const Value&);
  char letter = 0;
};

struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

std::span<const OptionGroup> option_groups();

}  // namespace ws::cli
