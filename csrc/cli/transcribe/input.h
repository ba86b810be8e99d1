// One recording to transcribe, and where its outputs go.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "csrc/audio/spool.h"
#include "csrc/cli/transcribe/settings.h"

namespace ws::cli {

struct Input {
  std::filesystem::path path;
  std::filesystem::path stem;  // of its outputs, within the output folder
  std::shared_ptr<const ItemSettings> settings;
  std::string origin;           // "FILE, line N" if it is from a manifest
  bool stem_is_chosen = false;  // by the manifest
  std::optional<int> channel;
  double offset = 0;
  std::optional<double> duration;
  std::shared_ptr<const Spool> spool;  // for a pipe whose channels are read one by one

  std::string name() const {
    const std::string file = path == Spool::kStandardInput ? "standard input" : path.string();
    return settings->each_channel && channel ? file + ", channel " + std::to_string(*channel) : file;
  }

  std::filesystem::path output(const std::filesystem::path& folder, output::Format format) const {
    std::filesystem::path file = folder / stem;
    return (file += ".") += output::kFormatNames[static_cast<size_t>(format)];
  }
};

}  // namespace ws::cli
