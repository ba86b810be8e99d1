// A clip of more than one window, decoded as `whisper_static transcribe` does by default: with timestamps, context and
// fallback, one window after another. wav2vec2 decodes every clip in that command's way.
#pragma once

#include "csrc/eval/transcripts.h"
#include "csrc/transcribe/transcription.h"

namespace ws {

// A fault becomes the transcript's error, and ends the clip.
class LongClip {
 public:
  // `transcript` names the clip and its language, and is filled as windows end. It and `model` must outlive this.
  LongClip(const Job& job, const Recognizer& model, std::vector<float> samples, Transcript& transcript);

  // The request that opens the next window. None if only silence was left.
  std::optional<Request> open();
  // The next request for the same window, or none when it is done with.
  std::optional<Request> accept(Result result);
  bool is_finished() const { return !transcript_.error.empty() || (transcription_ && transcription_->is_finished()); }

 private:
  std::optional<Request> advance(const std::function<std::optional<Request>()>& action);

  Transcript& transcript_;
  int32_t first_special_token_;
  Recognizer::Starter start_;
  Recording recording_;
  std::unique_ptr<Transcription> transcription_;
  int64_t lane_ = 0;
};

}  // namespace ws
