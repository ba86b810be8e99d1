// The bytes that Python's json.dump makes of openai-whisper's result. An n-best list adds the key "hypotheses".
#pragma once

#include "csrc/output/backlog.h"
#include "csrc/output/writer.h"

namespace ws::output {

class JsonWriter : public Writer {
 public:
  explicit JsonWriter(const WriterOptions& options) : with_words_(options.words) {}

  void add(const whisper_static::Segment& segment) override;
  void finish(const whisper_static::Transcript& transcript, const Sink& sink) override;

 private:
  bool with_words_;
  bool has_segments_ = false;
  Backlog text_;
  Backlog segments_;
};

}  // namespace ws::output
