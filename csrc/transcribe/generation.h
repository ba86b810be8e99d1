// transformers' generate(), on one window.
#pragma once

#include "csrc/transcribe/track.h"

namespace ws {

class Generation : public Track {
 public:
  Generation(const Settings& settings, Findings& findings, Frames window);

  std::optional<Request> open(Excerpt& audio) override;
  std::optional<Request> accept(Result result) override;

 private:
  Request search() const;
  void take_hypotheses(const Result& result);
  void take_segments(const Result& result);

  const Settings& settings_;
  const api::GenerateOptions& options_;
  const SpecialTokens& special_;
  Findings& findings_;
  bool detects_ = false;
  std::deque<Request> for_logits_;  // one for each hypothesis that still lacks them, in their order
};

}  // namespace ws
