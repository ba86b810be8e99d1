// Parts of a recording that are decoded one window after another. A track asks for requests and runs none itself.
#pragma once

#include <deque>

#include "csrc/transcribe/excerpt.h"
#include "csrc/transcribe/settings.h"
#include "whisper_static/transcript.h"

namespace ws {

// What the tracks of a recording share.
struct Findings {
  std::string language;  // a guess, until it is settled
  std::optional<double> language_probability;
  bool language_is_settled = false;
  std::vector<api::Hypothesis> hypotheses;

  // Takes the language that `result` detected.
  void guess_language(const Result& result, const SpecialTokens& tokens) {
    language = tokens.language_of(result.prompt);
    for (const auto& [token, probability] : result.language_probs) {
      if (token == result.prompt[1]) language_probability = probability;
    }
  }
};

class Track {
 public:
  // No clip may be empty, unless it is the only one.
  explicit Track(std::deque<Frames> clips) : clips_(std::move(clips)) {}
  virtual ~Track() = default;

  bool is_finished() const { return clips_.empty(); }
  // From the start of the window at hand, or else of the next, to the end of its clip.
  Frames stretch() const { return clips_.front(); }

  // The first request for the next window, or none if that needs no decoding. `audio` holds the window, and must last
  // until accept() returns none.
  virtual std::optional<Request> open(Excerpt& audio) = 0;
  // The next request for the same encoded window, or none when the window is done.
  virtual std::optional<Request> accept(Result result) = 0;

  std::vector<api::Segment> segments;  // finished, for the owner to take

 protected:
  void resume_at(int64_t frame) {
    clips_.front().begin = frame;
    if (clips_.front().size() <= 0) clips_.pop_front();
  }

 private:
  std::deque<Frames> clips_;
};

}  // namespace ws
