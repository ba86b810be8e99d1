#include "csrc/cli/align.h"

#include <fmt/format.h>

#include <algorithm>

#include "csrc/cli/transcribe/assignment.h"
#include "csrc/cli/transcribe/command.h"
#include "csrc/cli/transcribe/input.h"
#include "csrc/datasets/lines.h"

namespace ws::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIntroduction = R"(Usage: whisper_static align [OPTIONS] AUDIO TEXT

Finds when each word of a transcript is spoken, and writes it as subtitles or JSON. TEXT is plain
UTF-8. It keeps its spelling and punctuation, and each of its lines starts a new subtitle, unless
--max_line_width and --max_line_count are both given. Either file may be - for standard input.

Examples:
  whisper_static align talk.mp3 talk.txt
  whisper_static align talk.mp4 script.txt -f vtt,json --max_line_width 42 --max_line_count 2

Options:
  --model NAME|PATH              A wav2vec2 model for the text's language; default, for English:
                                 facebook/wav2vec2-base-960h
  -f, --output_format FORMAT     srt (default), vtt, tsv or json, or several with commas
  --language LANG                For the JSON file
)";

// These are explained as for `transcribe`.
constexpr std::string_view kSharedOptions[] = {
    "output_dir", "highlight_words", "max_line_width", "max_line_count", "max_words_per_line", "channel",
    "verbose",    "device",          "threads",        "batch_size",     "precision",          "plan",
    "model_dir",  "config"};
// The last three may be in a --config file.
constexpr std::string_view kOtherOptions[] = {
    "model", "output_format", "language", "word_timestamps", "encoder_batch_size", "padding", "beam_size"};

void check_options(const Settings& settings) {
  for (const std::string& name : settings.item.given) {
    if (std::ranges::count(kSharedOptions, name) + std::ranges::count(kOtherOptions, name) == 0) {
      throw UsageError(fmt::format("--{} is not an option of align", name));
    }
  }
  if (settings.item.each_channel) throw UsageError("--channel: a text is aligned with one channel, or with their mix");
}

std::string read_lines(datasets::LineReader lines) {
  std::string text;
  while (const std::optional<std::string> line = lines.next()) {
    if (line->find("-->") != std::string::npos && line->find(':') != std::string::npos) {
      throw lines.error("these are the times of a subtitle; give its plain text");
    }
    text += *line + '\n';
    if (text.size() > whisper_static::AlignOptions::kMostBytes) break;  // and it will be refused
  }
  return text;
}

std::string read_text(const fs::path& file) {
  try {
    if (is_directory(file)) throw std::runtime_error(file.string() + " is a folder");
    return Spool::is_needed(file) ? read_lines(datasets::LineReader(Spool(file).path()))
                                  : read_lines(datasets::LineReader(file));
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("TEXT, the second file: {}", error.what()));
  }
}

void check_files(const Settings& settings, const fs::path& audio, const fs::path& text) {
  if (audio == Spool::kStandardInput && text == audio) throw UsageError("only one of the two files can be -");
  if (std::error_code missing; is_directory(audio, missing) || audio.extension() == ".jsonl") {
    throw UsageError(fmt::format("AUDIO is one recording, which {} is not", audio.string()));
  }
  for (const output::Format format : settings.item.formats) {
    const fs::path output = Input{.stem = audio.stem()}.output(settings.output_dir, format);
    if (std::error_code missing; equivalent(output, text, missing)) {
      throw UsageError(fmt::format("the output would overwrite {}; choose another --output_dir", text.string()));
    }
  }
}

int align(const std::vector<std::string>& arguments) {
  constexpr char kTwoFiles[] = "give two files: the audio, and then its text";
  if (arguments.empty()) throw UsageError(kTwoFiles);
  CommandLine line = parse_command_line(
      arguments, {"--model=facebook/wav2vec2-base-960h", "--output_format=srt", "--word_timestamps=True"});
  if (line.wants_help) {
    fmt::print("{}", kIntroduction);
    for (const std::string_view name : kSharedOptions) fmt::print("{}", help_entry(*find_option(name)));
    return 0;
  }
  check_options(line.settings);
  if (line.inputs.size() != 2) throw UsageError(kTwoFiles);
  check_files(line.settings, line.inputs[0], line.inputs[1]);
  line.settings.item.aligned_text = read_text(line.inputs[1]);
  line.inputs.pop_back();
  return transcribe(line);
}

}  // namespace

int run_align(const std::vector<std::string>& arguments) {
  return explaining_usage("align", [&] { return align(arguments); });
}

}  // namespace ws::cli
