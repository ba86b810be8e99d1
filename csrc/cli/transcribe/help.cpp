#include <fmt/format.h>

#include <sstream>

#include "csrc/cli/transcribe/command_line.h"
#include "csrc/cli/transcribe/option_table.h"

namespace ws::cli {
namespace {

constexpr size_t kIndent = 32;
constexpr size_t kColumns = 100;

constexpr std::string_view kIntroduction = R"(Usage: whisper_static transcribe [OPTIONS] FILE...

Transcribes audio and video files, folders of them, or - for standard input. It takes the options
of the `whisper` command, with underscores or hyphens, and writes the same files.

Examples:
  whisper_static transcribe talk.mp3
  whisper_static transcribe talk.mp4 --model small --language de -f srt
  whisper_static transcribe talk.mp4 -f srt --word_timestamps --max_line_width 42 --max_line_count 2
  whisper_static transcribe recordings/ -o transcripts --skip_existing
  whisper_static transcribe talk.mp3 --model facebook/wav2vec2-base-960h
  cat talk.ogg | whisper_static transcribe - -o - -f txt
)";

constexpr std::string_view kClosing = R"(
The exit status is 1 if any file failed, and 2 for a fault in the options or a manifest.
)";

}  // namespace

std::string help_entry(const Option& option) {
  std::string text = fmt::format("  {}--{} {}", option.letter != 0 ? fmt::format("-{}, ", option.letter) : "",
                                 option.name, option.value);
  size_t column = text.size() < kIndent ? text.size() : kColumns;
  std::istringstream words{std::string(option.help)};
  for (std::string word; words >> word;) {
    if (column + 1 + word.size() > kColumns) {
      text += '\n';
      column = 0;
    }
    const size_t gap = column < kIndent ? kIndent + 1 - column : 1;
    text += std::string(gap, ' ') + word;
    column += gap + word.size();
  }
  return text + '\n';
}

std::string help_text() {
  std::string text(kIntroduction);
  for (const OptionGroup& group : option_groups()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) text += help_entry(option);
  }
  return text += kClosing;
}

}  // namespace ws::cli
