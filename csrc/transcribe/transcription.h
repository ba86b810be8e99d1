// One item, from its scanned recording to its segments. It gives requests and takes their results, for any engine and
// without threads of its own. What it asks for depends only on its own results, never on their order or timing.
#pragma once

#include <map>
#include <memory>

#include "csrc/transcribe/recording.h"
#include "csrc/transcribe/track.h"

namespace ws {

class Transcription {
 public:
  // Both must outlive it. Throws api::Error if they do not suit each other.
  Transcription(const Settings& settings, const Recording& recording);

  // The request that opens a window. `lane` tells apart the windows that are open at once.
  struct Opening {
    int64_t lane;
    Request request;  // its window lasts until the next call
  };

  // These three read the recording, so it must not be fetching.
  // Audio that the recording lacks, and that is needed now or for the next window.
  std::optional<Frames> wanted() const;
  bool can_open() const;
  // Needs can_open(). None if the window needed no decoding.
  std::optional<Opening> open();

  // Every request is to keep its window. Returns the next one for it, or none when it can be released.
  // Throws api::Error if the model failed.
  std::optional<Request> accept(int64_t lane, Result result);

  // The segments that have become final, in order.
  std::vector<api::Segment> take_segments();
  bool is_finished() const { return lanes_.empty() && uncut_.empty(); }
  double duration() const { return duration_; }
  double finished_seconds() const;

  // The language, the duration and, once it is finished, any hypotheses; no segments or text.
  api::Transcript summary() const;
  std::string settled_language() const { return findings_.language_is_settled ? findings_.language : ""; }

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
  const Recording& recording_;
  int64_t window_;
  double duration_;
  bool in_pieces_ = true;
  Findings findings_;
  std::deque<Frames> uncut_;
  std::map<int64_t, Lane> lanes_;  // in the recording's order
  int64_t lanes_made_ = 0;
  int64_t segments_made_ = 0;
  std::vector<api::Segment> final_;
};

}  // namespace ws
