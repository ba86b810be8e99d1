#include "csrc/output/subtitle_writer.h"

#include <fmt/format.h>

#include "csrc/output/plain_text.h"

namespace ws::output {
namespace {

// An arrow marks a line of times, and a blank line ends a cue.
std::string without_structure(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    while (letter == '>' && safe.ends_with("--")) safe.pop_back();
    if (letter != '\n' || !(safe.empty() || safe.ends_with('\n'))) safe += letter;
  }
  if (safe.ends_with('\n')) safe.pop_back();
  return safe;
}

}  // namespace

SubtitleWriter::SubtitleWriter(Format format, const WriterOptions& options)
    : is_srt_(format == Format::kSrt), options_(options), cutter_(options) {
  if (!is_srt_) document_.append("WEBVTT\n\n");
}

void SubtitleWriter::add(const whisper_static::Segment& segment) {
  if (!options_.words) return write(segment.start, segment.end, escaped(strip(one_line(segment.text))));
  for (const Cue& cue : cutter_.add(segment.words)) write(cue);
}

void SubtitleWriter::finish(const whisper_static::Transcript&, const Sink& sink) {
  if (!cutter_.rest().empty()) write(cutter_.rest());
  document_.drain(sink);
}

void SubtitleWriter::write(const Cue& cue) {
  const std::string plain = markup(cue, std::nullopt);
  if (!options_.highlight_words) return write(cue.front().start, cue.back().end, plain);
  for (size_t i = 0; i < cue.size(); ++i) {
    if (i > 0 && milliseconds(cue[i - 1].end) != milliseconds(cue[i].start)) write(cue[i - 1].end, cue[i].start, plain);
    write(cue[i].start, cue[i].end, markup(cue, i));
  }
}

void SubtitleWriter::write(double start, double end, const std::string& markup) {
  const auto time = [&](double seconds) { return is_srt_ ? clock_time(seconds, true, ',') : clock_time(seconds); };
  if (is_srt_) document_.append(fmt::format("{}\n", ++count_));
  document_.append(fmt::format("{} --> {}\n{}\n\n", time(start), time(end), without_structure(markup)));
}

std::string SubtitleWriter::markup(const Cue& cue, std::optional<size_t> underlined) const {
  std::string text;
  for (size_t i = 0; i < cue.size(); ++i) {
    const std::string word = escaped(cue[i].word);
    if (i == underlined) {
      const std::string visible = strip_start(word);
      text += fmt::format("{}<u>{}</u>", word.substr(0, word.size() - visible.size()), visible);
    } else {
      text += word;
    }
  }
  return text;
}

// SRT has no escapes, yet players obey <b> and {\an8}. An invisible word joiner after the bracket stops that.
std::string SubtitleWriter::escaped(std::string_view text) const {
  std::string safe;
  for (const char letter : text) {
    if (!is_srt_ && (letter == '<' || letter == '&')) {
      safe += letter == '<' ? "&lt;" : "&amp;";
    } else {
      safe += letter;
      if (is_srt_ && (letter == '<' || letter == '{')) safe += "\u2060";
    }
  }
  return safe;
}

}  // namespace ws::output
