#include "csrc/datasets/librispeech.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "csrc/datasets/cells.h"
#include "csrc/datasets/lines.h"

namespace ws::datasets {
namespace fs = std::filesystem;
namespace {

constexpr int kLevelsInSubset = 2;     // Speaker and chapter.
constexpr int kLevelsAboveSubset = 2;  // LibriSpeech, and the folder that it was unpacked in.

struct Utterance {
  std::string path, text;
};

fs::directory_iterator list(const fs::path& folder) { return {folder, fs::directory_options::skip_permission_denied}; }

// Archives made on macOS put a "._NAME" file beside each real one.
bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

bool has_transcripts(const fs::path& folder, int levels) {
  return std::ranges::any_of(list(folder), [&](const fs::directory_entry& entry) {
    if (!entry.is_directory()) return is_librispeech_transcript(entry);
    return levels > 0 && !is_hidden(entry) && has_transcripts(entry, levels - 1);
  });
}

void collect_subsets(const fs::path& folder, int levels, std::vector<fs::path>& subsets) {
  if (has_transcripts(folder, kLevelsInSubset)) return subsets.push_back(folder);
  if (levels == 0) return;
  for (const fs::directory_entry& entry : list(folder)) {
    if (entry.is_directory() && !is_hidden(entry)) collect_subsets(entry, levels - 1, subsets);
  }
}

void read_transcript(const fs::path& file, std::vector<Utterance>& utterances) {
  const std::string chapter = file.filename().stem().stem();
  LineReader lines(file);
  while (const std::optional<std::string> padded = lines.next()) {
    const std::string_view line = trim(*padded);
    if (line.empty()) continue;
    const std::string_view id = line.substr(0, line.find_first_of(" \t"));
    if (!id.starts_with(chapter)) throw lines.error("expected an utterance id that starts with " + chapter);
    utterances.push_back({(file.parent_path() / id).native() + ".flac", std::string(trim(line.substr(id.size())))});
  }
}

void collect_utterances(const fs::path& path, int levels, std::vector<Utterance>& utterances) {
  if (is_librispeech_transcript(path)) return read_transcript(path, utterances);
  if (levels < 0 || is_hidden(path) || !fs::is_directory(path)) return;
  for (const fs::directory_entry& entry : list(path)) collect_utterances(entry, levels - 1, utterances);
}

// Many recipes convert the tree to WAV in place.
fs::path audio_file(const fs::path& flac) {
  const fs::path wav = fs::path(flac).replace_extension(".wav");
  return !fs::exists(flac) && fs::exists(wav) ? wav : flac;
}

}  // namespace

bool is_librispeech_transcript(const fs::path& file) {
  return file.native().ends_with(".trans.txt") && !is_hidden(file);
}

std::vector<fs::path> find_librispeech_subsets(const fs::path& folder) {
  std::vector<fs::path> subsets;
  collect_subsets(folder, kLevelsAboveSubset, subsets);
  return subsets;
}

Dataset::Contents open_librispeech(const fs::path& path, const ReadOptions& options) {
  const auto utterances = std::make_shared<std::vector<Utterance>>();
  collect_utterances(path, kLevelsInSubset, *utterances);
  std::ranges::sort(*utterances, {}, &Utterance::path);

  // Corpora in other languages copy the layout, so it takes the name to imply English.
  const bool is_english = std::any_of(path.begin(), path.end(),
                                      [](const fs::path& part) { return to_lower(part.native()) == "librispeech"; });
  const int64_t size = std::min<int64_t>(std::ssize(*utterances), options.max_samples);
  return {.description = path.string(),
          .locale = is_english ? "en" : "",
          .size = size,
          .read = read_by_index(size, [utterances](int64_t index) {
            const Utterance& utterance = (*utterances)[index];
            const fs::path file = audio_file(utterance.path);
            return Clip{file.string(), utterance.text, "", whisper_static::File{file}};
          })};
}

}  // namespace ws::datasets
