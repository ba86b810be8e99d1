// How far a model's predictions are from the exact path's, along the exact path's own transcripts.
#pragma once

#include <functional>
#include <limits>

#include "csrc/engine/request.h"
#include "models/whisper.h"

namespace ws {

inline constexpr size_t kProbeClipsAtOnce = 6;

class Judge {
 public:
  // Transcribes the requests, whose audio must outlive the judge. `tick` is called for each clip, here and later.
  Judge(const Whisper& exact, const std::vector<Request>& requests, std::function<void()> tick);

  // The mean KL divergence per token. It stops as soon as that must exceed `limit`, and returns what it has by then.
  double divergence(const Whisper& model, double limit = std::numeric_limits<double>::infinity()) const;

  int64_t tokens() const { return tokens_; }
  const Result& transcript(size_t request) const { return cases_.at(request).transcript; }

 private:
  struct Case {
    Result transcript;
    Request forced;
    std::map<int32_t, at::Tensor> log_probs;  // by position
  };

  std::vector<Case> cases_;
  int64_t tokens_ = 0;
  std::function<void()> tick_;
};

}  // namespace ws
