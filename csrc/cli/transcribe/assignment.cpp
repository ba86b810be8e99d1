#include "csrc/cli/transcribe/assignment.h"

#include <fmt/format.h>

#include <algorithm>

namespace ws::cli {
namespace {

const Option* first_of(const std::vector<Assignment>& assignments, Option::Scope scope) {
  const auto found = std::ranges::find(assignments, scope, [](const Assignment& given) { return given.option->scope; });
  return found == assignments.end() ? nullptr : found->option;
}

void check_words(const ItemSettings& item, std::string_view prefix) {
  if (item.generates || item.transcribe.word_timestamps) return;
  for (const auto& [name, is_set] : {std::pair{"highlight_words", item.layout.highlight_words},
                                     {"max_line_width", item.layout.max_line_width > 0},
                                     {"max_line_count", item.layout.max_line_count > 0},
                                     {"max_words_per_line", item.layout.max_words_per_line > 0}}) {
    if (is_set) throw UsageError(fmt::format("{0}{1} needs {0}word_timestamps True", prefix, name));
  }
}

}  // namespace

const Option* find_option(std::string_view name) {
  for (const OptionGroup& group : option_groups()) {
    const auto found = std::ranges::find(group.options, name, &Option::name);
    if (found != group.options.end()) return &*found;
  }
  return nullptr;
}

void assign(Settings& settings, const std::vector<Assignment>& assignments, std::string_view prefix) {
  for (const auto& [option, value] : assignments) {
    try {
      option->set(settings, value);
      settings.item.given.emplace(option->name);
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("{}{}: {}", prefix, option->name, error.what()));
    }
  }
  const Option* transcribing = first_of(assignments, Option::Scope::kTranscribe);
  const Option* generating = first_of(assignments, Option::Scope::kGenerate);
  if (transcribing != nullptr && generating != nullptr) {
    throw UsageError(fmt::format("{0}{1} chooses transformers' way of decoding, which has no {0}{2}", prefix,
                                 generating->name, transcribing->name));
  }
  if (transcribing != nullptr || generating != nullptr) settings.item.generates = generating != nullptr;
  check_words(settings.item, prefix);
}

void check_for_wav2vec2(const ItemSettings& item, std::string_view prefix) {
  // Of the first row, the transcriber takes the values that mean greedy transcription.
  constexpr std::string_view kShared[] = {"task",           "beam_size",         "best_of",         "temperature",  //
                                          "language",       "output_format",     "channel",         "clip_timestamps",
                                          "chunked",        "word_timestamps",   "highlight_words", "max_line_width",
                                          "max_line_count", "max_words_per_line"};
  for (const std::string& name : item.given) {
    if (find_option(name)->scope == Option::Scope::kRun || std::ranges::count(kShared, name) > 0) continue;
    throw UsageError(fmt::format("{}{} is only for Whisper, and this is a wav2vec2 model", prefix, name));
  }
}

}  // namespace ws::cli
