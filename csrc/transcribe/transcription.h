// One item, from its scanned recording to its segments. It gives requests and takes their results, for any engine and
// without threads of its own. What it asks for depends only on its own results, never on their order or timing.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "csrc/engine/request.h"
#include "csrc/transcribe/recording.h"
#include "whisper_static/options.h"
#include "whisper_static/transcript.h"

namespace ws {

class Transcription {
 public:
  // `recording` must outlive it.
  explicit Transcription(const Recording& recording) : recording_(recording), duration_(recording.duration()) {}
  virtual ~Transcription() = default;

  // The request that opens a window. `lane` tells apart the windows that are open at once.
  struct Opening {
    int64_t lane;
    Request request;  // its window lasts until the next call, or until the recording fetches
  };

  // These three read the recording, so it must not be fetching.
  // Audio that the recording lacks, and that is needed now or for the next window.
  virtual std::optional<Frames> wanted() const = 0;
  virtual bool can_open() const = 0;
  // Needs can_open(). None if the window needed no decoding.
  virtual std::optional<Opening> open() = 0;

  // Every request is to keep its window. Returns the next one for it, or none when it can be released.
  // Throws api::Error if the model failed.
  virtual std::optional<Request> accept(int64_t lane, Result result) = 0;

  // The segments that have become final, in order.
  std::vector<api::Segment> take_segments() { return std::exchange(final_, {}); }
  virtual bool is_finished() const = 0;
  double duration() const { return duration_; }
  virtual double finished_seconds() const = 0;

  // The language, the duration and, once it is finished, any hypotheses; no segments or text.
  virtual api::Transcript summary() const = 0;
  virtual std::string settled_language() const = 0;

 protected:
  // The parts of the recording that TranscribeOptions::clip_timestamps names. None is empty.
  std::deque<Frames> clips_of(const std::vector<double>& times) const;
  // Throws if the model failed on the window that starts at `seconds`.
  static void check(const Result& result, double seconds);
  // Numbers the next segment, and keeps its times within `latest`.
  void publish(api::Segment segment, double latest);

  const Recording& recording_;

 private:
  double duration_;
  int64_t segments_made_ = 0;
  std::vector<api::Segment> final_;
};

// What transcription has to know of a model, of either family. Threads may share it.
class Recognizer {
 public:
  virtual ~Recognizer() = default;

  // Throws api::Error if the recording does not suit the options. It must outlive what it returns.
  using Starter = std::function<std::unique_ptr<Transcription>(const Recording&)>;

  // Checks an item's options. Throws api::Error.
  virtual Starter prepare(api::Options options) const = 0;

  virtual int64_t mels() const = 0;  // 0 for a model that takes only samples
  virtual int64_t vocabulary() const = 0;
  virtual int32_t end_token() const = 0;
  virtual std::vector<std::string> languages() const = 0;
};

// Throws std::runtime_error unless they are fit for TranscribeOptions::clip_timestamps.
void check_clip_timestamps(const std::vector<double>& times);

}  // namespace ws
