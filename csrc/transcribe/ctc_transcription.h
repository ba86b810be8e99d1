// An item for wav2vec2. Long audio is cut into overlapping windows on one grid of frames, which need nothing of each
// other and so can all be open at once. Their frames are spliced in order, and decoded or aligned as one run.
#pragma once

#include <map>

#include "csrc/ctc/segmenter.h"
#include "csrc/ctc/spelling.h"
#include "csrc/ctc/splicer.h"
#include "csrc/transcribe/ctc_recognizer.h"

namespace ws {

struct CtcSettings {
  std::string language;  // only reported
  std::vector<double> clip_timestamps;
  bool words = false;
  std::vector<ctc::SpelledWord> text;  // to align; empty to transcribe
};

class CtcTranscription : public Transcription {
 public:
  // Audio up to this long is one window, as in transformers.
  static constexpr int64_t kLongestWindow = 36 * kWhisperSampleRate;

  // All three must outlive it. Throws api::Error if a text is too long for the recording.
  CtcTranscription(const CtcRecognizer& model, const CtcSettings& settings, const Recording& recording);

  std::optional<Frames> wanted() const override;
  bool can_open() const override;
  std::optional<Opening> open() override;
  std::optional<Request> accept(int64_t lane, Result result) override;

  bool is_finished() const override { return uncut_.empty() && windows_.empty(); }
  double finished_seconds() const override;
  api::Transcript summary() const override { return {.language = settings_.language, .duration = duration()}; }
  std::string settled_language() const override { return settings_.language; }

 private:
  // In samples.
  struct Stretch {
    int64_t begin;
    int64_t end;
  };
  struct OpenWindow {
    int64_t begin;
    int64_t shared_frames;  // with the next one; 0 for the last of a clip
    std::optional<std::vector<float>> logits;
  };

  Frames frames_ahead(int64_t samples) const;
  std::unique_ptr<ctc::WordFinder> make_finder() const;
  void decode(const OpenWindow& window);

  const CtcRecognizer& model_;
  const CtcSettings& settings_;
  int64_t stride_;
  std::deque<Stretch> uncut_;
  std::map<int64_t, OpenWindow> windows_;  // by lane, which is the recording's order
  int64_t windows_made_ = 0;

  // Of the clip that is being decoded.
  ctc::Splicer splicer_;
  std::unique_ptr<ctc::WordFinder> finder_;
  std::optional<ctc::Segmenter> segmenter_;
};

}  // namespace ws
