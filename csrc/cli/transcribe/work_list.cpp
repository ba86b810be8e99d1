#include "csrc/cli/transcribe/work_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "csrc/audio/reader.h"
#include "csrc/cli/transcribe/manifest.h"
#include "csrc/cli/transcribe/output_names.h"
#include "csrc/datasets/media_files.h"

namespace ws::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxRenamingNotes = 5;

class Lister {
 public:
  explicit Lister(const Settings& settings)
      : settings_(settings), item_(std::make_shared<ItemSettings>(settings.item)) {}

  void add(const fs::path& path) {
    std::error_code missing;
    if (path.extension() == ".jsonl") return add_manifest(path);
    if (path == Spool::kStandardInput && isatty(STDIN_FILENO) != 0) {
      throw UsageError("- reads audio from standard input, but that is a terminal");
    }
    if (path == Spool::kStandardInput || !is_directory(path, missing)) return add_file(path, path.stem());
    const auto [files, failures] = datasets::find_media_files(path);
    work_.failures.insert(work_.failures.end(), failures.begin(), failures.end());
    if (files.empty()) work_.failures.push_back("found no audio or video files in " + path.string());
    for (const fs::path& file : files) add_file(path / file, file.parent_path() / file.stem());
  }

  void add_manifest(const fs::path& file) {
    Manifest manifest = read_manifest(file, settings_.item);
    manifests_.push_back(file);
    if (!manifest.unused_keys.empty()) {
      work_.notes.push_back(
          fmt::format("{}: not options, so not used: {}", file.string(), fmt::join(manifest.unused_keys, ", ")));
    }
    std::ranges::move(manifest.inputs, std::back_inserter(found_));
  }

  WorkList finish() {
    std::vector<Input> inputs;
    for (Input& input : found_) add_channels(std::move(input), inputs);
    if (!settings_.writes_to_stdout()) note_renamed(inputs, make_stems_distinct(inputs));
    for (Input& input : inputs) {
      if (is_done(input)) {
        ++work_.skipped;
      } else if (is_readable(input)) {
        work_.inputs.push_back(std::move(input));
      }
    }
    return std::move(work_);
  }

 private:
  void add_file(const fs::path& path, const fs::path& stem) {
    if (!seen_.insert(path == Spool::kStandardInput ? path : (current_ / path).lexically_normal()).second) return;
    found_.push_back({.path = path, .stem = stem, .settings = item_});
  }

  void fail(const Input& input, const std::string& message) {
    work_.failures.push_back(input.origin.empty() ? message : input.origin + ": " + message);
  }

  void add_channels(Input input, std::vector<Input>& inputs) {
    input.channel = input.settings->channel;
    if (!input.settings->each_channel) return inputs.push_back(std::move(input));
    try {
      if (Spool::is_needed(input.path)) input.spool = std::make_shared<Spool>(input.path);
      const int channels = std::max(1, AudioReader(input.spool ? input.spool->path() : input.path).channels());
      for (int channel = 0; channel < channels; ++channel) {
        Input& part = inputs.emplace_back(input);
        part.channel = channel;
        part.stem += fmt::format(".ch{}", channel);
      }
    } catch (const std::runtime_error& error) {
      fail(input, input.spool ? input.name() + ": " + error.what() : error.what());
    }
  }

  void note_renamed(const std::vector<Input>& inputs, const std::vector<size_t>& renamed) {
    for (const size_t index : std::span(renamed).first(std::min(renamed.size(), kMaxRenamingNotes))) {
      work_.notes.push_back(fmt::format("{} shares its name with another input, so its outputs are {}.*",
                                        inputs[index].name(), (settings_.output_dir / inputs[index].stem).string()));
    }
    if (renamed.size() > kMaxRenamingNotes) {
      work_.notes.push_back(fmt::format("the same goes for {} more", renamed.size() - kMaxRenamingNotes));
    }
  }

  bool is_done(const Input& input) const {
    if (settings_.writes_to_stdout()) return false;
    bool has_all = true;
    for (const output::Format format : input.settings->formats) {
      const fs::path file = input.output(settings_.output_dir, format);
      std::error_code missing;
      const auto is_output = [&](const fs::path& source) { return equivalent(file, source, missing); };
      if (std::ranges::any_of(manifests_, is_output)) {
        throw UsageError(fmt::format("the output of {} would overwrite the manifest {}", input.name(), file.string()));
      }
      has_all = has_all && is_regular_file(file, missing) && !is_output(input.path);
    }
    return has_all && settings_.skip_existing;
  }

  // A mistyped name should not cost the download of a model.
  bool is_readable(const Input& input) {
    if (input.path == Spool::kStandardInput || access(input.path.c_str(), R_OK) == 0) return true;
    const std::string cause = std::generic_category().message(errno);
    const bool is_address = input.path.native().find("://") != std::string::npos;
    fail(input, fmt::format("cannot read audio from {}: {}", input.name(),
                            is_address ? "addresses are not opened; download it, or pipe it to -" : cause));
    return false;
  }

  const Settings& settings_;
  std::shared_ptr<const ItemSettings> item_;
  fs::path current_ = fs::current_path();
  std::set<fs::path> seen_;
  std::vector<fs::path> manifests_;
  std::vector<Input> found_;
  WorkList work_;
};

}  // namespace

WorkList list_work(const CommandLine& line) {
  Lister lister(line.settings);
  for (const fs::path& path : line.inputs) lister.add(path);
  for (const fs::path& file : line.settings.manifests) lister.add_manifest(file);
  return lister.finish();
}

}  // namespace ws::cli
