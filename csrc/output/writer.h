// A transcript in the formats of openai-whisper. Its segments come one at a time, and memory does not grow with them.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string_view>

#include "whisper_static/transcript.h"

namespace ws::output {

enum class Format { kTxt, kVtt, kSrt, kTsv, kJson };
inline constexpr std::array<std::string_view, 5> kFormatNames = {"txt", "vtt", "srt", "tsv", "json"};

// As in openai-whisper, with 0 for no limit. All of them need `words`.
struct WriterOptions {
  bool words = false;  // whether word times were asked for
  bool highlight_words = false;
  int max_line_width = 0;
  int max_line_count = 0;
  int max_words_per_line = 0;
};

using Sink = std::function<void(std::string_view)>;

class Writer {
 public:
  virtual ~Writer() = default;

  virtual void add(const whisper_static::Segment& segment) = 0;

  // Passes the whole document to `sink`, in pieces. Call it once. Of `transcript` it uses all but text and segments.
  virtual void finish(const whisper_static::Transcript& transcript, const Sink& sink) = 0;
};

std::unique_ptr<Writer> make_writer(Format format, const WriterOptions& options);

// For a transcript that holds its segments.
std::string format_transcript(const whisper_static::Transcript& transcript, Format format,
                              const WriterOptions& options);

}  // namespace ws::output
