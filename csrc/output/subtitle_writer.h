// SRT and WebVTT.
#pragma once

#include <optional>

#include "csrc/output/backlog.h"
#include "csrc/output/cues.h"
#include "csrc/output/writer.h"

namespace ws::output {

class SubtitleWriter : public Writer {
 public:
  SubtitleWriter(Format format, const WriterOptions& options);

  void add(const whisper_static::Segment& segment) override;
  void finish(const whisper_static::Transcript& transcript, const Sink& sink) override;

 private:
  void write(const Cue& cue);
  void write(double start, double end, const std::string& markup);
  std::string markup(const Cue& cue, std::optional<size_t> underlined) const;
  std::string escaped(std::string_view text) const;

  bool is_srt_;
  WriterOptions options_;
  CueCutter cutter_;
  int64_t count_ = 0;
  Backlog document_;
};

}  // namespace ws::output
