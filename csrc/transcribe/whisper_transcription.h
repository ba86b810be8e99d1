// An item for Whisper: one long-form track, or pieces that are decoded side by side.
#pragma once

#include <map>
#include <memory>

#include "csrc/transcribe/track.h"
#include "csrc/transcribe/transcription.h"

namespace ws {

class WhisperTranscription : public Transcription {
 public:
  // Both must outlive it. Throws api::Error if they do not suit each other.
  WhisperTranscription(const Settings& settings, const Recording& recording);

  std::optional<Frames> wanted() const override;
  bool can_open() const override;
  std::optional<Opening> open() override;
  std::optional<Request> accept(int64_t lane, Result result) override;

  bool is_finished() const override { return lanes_.empty() && uncut_.empty(); }
  double finished_seconds() const override;
  api::Transcript summary() const override;
  std::string settled_language() const override { return findings_.language_is_settled ? findings_.language : ""; }

 private:
  struct Lane {
    std::unique_ptr<Track> track;
    std::optional<Excerpt> audio;  // a piece's, or else that of the open window
    double latest = 0;             // no time may be later
    bool busy = false;
  };

  Frames first_windows(Frames stretch, int64_t count) const;
  std::optional<int64_t> ready_lane() const;
  void cut_piece();
  void collect(Lane& lane);
  bool converts_script() const;

  const Settings& settings_;
  int64_t window_;
  bool in_pieces_ = true;
  Findings findings_;
  std::deque<Frames> uncut_;
  std::map<int64_t, Lane> lanes_;  // in the recording's order
  int64_t lanes_made_ = 0;
};

}  // namespace ws
