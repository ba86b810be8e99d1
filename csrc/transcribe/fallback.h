// The attempts at one window: at one temperature after another, until the text is neither repetitive nor improbable.
#pragma once

#include "csrc/transcribe/settings.h"

namespace ws {

struct Attempt {
  std::vector<int32_t> tokens;  // a loop is cut to its first turn
  double temperature = 0;
  double avg_logprob = 0;
  double compression_ratio = 0;
  bool repetitive = false;
  bool passed = false;
};

class Fallback {
 public:
  // `first_frame` is where the window starts, on which its random draws depend.
  Fallback(const Settings& settings, std::vector<int32_t> prompt, int64_t first_frame);

  Request next_request() const;
  // Whether there is to be no further attempt.
  bool accept(const Result& result);

  // The attempt that passed; if none did, the likeliest, preferring those that do not repeat themselves.
  const Attempt& chosen() const { return chosen_; }
  double no_speech_prob() const { return no_speech_prob_; }
  // By the no-speech probability, or because what came of the attempts is no speech.
  bool is_silence() const;

 private:
  bool is_invented() const;

  const Settings& settings_;
  const api::TranscribeOptions& options_;
  std::vector<int32_t> prompt_;
  int64_t first_frame_;
  int64_t attempts_ = 0;
  double no_speech_prob_ = 0;
  Attempt chosen_;
};

}  // namespace ws
