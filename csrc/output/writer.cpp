#include "csrc/output/writer.h"

#include <fmt/format.h>

#include "csrc/output/backlog.h"
#include "csrc/output/json_writer.h"
#include "csrc/output/plain_text.h"
#include "csrc/output/subtitle_writer.h"

namespace ws::output {
namespace {

using whisper_static::Segment;
using whisper_static::Transcript;

// txt and tsv: a line for each segment.
class LineWriter : public Writer {
 public:
  explicit LineWriter(bool with_times) : with_times_(with_times) {
    if (with_times_) lines_.append("start\tend\ttext\n");
  }

  void add(const Segment& segment) override {
    if (with_times_) lines_.append(fmt::format("{}\t{}\t", milliseconds(segment.start), milliseconds(segment.end)));
    lines_.append(strip(one_line(segment.text)) + '\n');
  }

  void finish(const Transcript&, const Sink& sink) override { lines_.drain(sink); }

 private:
  bool with_times_;
  Backlog lines_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(Format format, const WriterOptions& options) {
  if (format == Format::kJson) return std::make_unique<JsonWriter>(options);
  if (format == Format::kVtt || format == Format::kSrt) return std::make_unique<SubtitleWriter>(format, options);
  return std::make_unique<LineWriter>(format == Format::kTsv);
}

std::string format_transcript(const Transcript& transcript, Format format, const WriterOptions& options) {
  const auto writer = make_writer(format, options);
  for (const Segment& segment : transcript.segments) writer->add(segment);
  std::string document;
  writer->finish(transcript, [&](std::string_view piece) { document += piece; });
  return document;
}

}  // namespace ws::output
