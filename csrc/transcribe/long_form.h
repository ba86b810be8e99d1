// openai-whisper's long-form algorithm: each window starts where the last one's finished segments end, and has their
// text in its prompt. Language detection, every attempt and the pass for word times share one encoded window.
#pragma once

#include "csrc/transcribe/context.h"
#include "csrc/transcribe/fallback.h"
#include "csrc/transcribe/segments.h"
#include "csrc/transcribe/track.h"

namespace ws {

class LongForm : public Track {
 public:
  // `bounds` is the whole recording, or the piece that this track has of it.
  LongForm(const Settings& settings, Findings& findings, std::deque<Frames> clips, Frames bounds);

  std::optional<Request> open(Excerpt& audio) override;
  std::optional<Request> accept(Result result) override;

 private:
  enum class Stage { kDetecting, kDecoding, kAligning };

  Request first_attempt();
  std::optional<Request> take_text();
  std::vector<int32_t> text_tokens(const api::Segment& segment) const;
  void reopen_edge();
  void take_word_times(const Result& result);
  void follow_words();
  void close_window();

  const Settings& settings_;
  const api::TranscribeOptions& options_;
  const WhisperConfig& config_;
  Findings& findings_;
  Frames bounds_;
  Context context_;
  std::string last_text_;
  double last_speech_;

  // Of the window at hand.
  const Excerpt* audio_ = nullptr;
  Frames window_;
  Stage stage_ = Stage::kDecoding;
  std::optional<Fallback> fallback_;
  Segmentation split_;
};

}  // namespace ws
