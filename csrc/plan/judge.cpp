#include "csrc/plan/judge.h"

#include <ATen/TensorOperators.h>

#include <cmath>

#include "csrc/plan/watcher.h"

namespace ws {
namespace {

// Shows each distribution that the model predicts, before any rule has touched it.
class Predictions final : public Watcher {
 public:
  using See = std::function<void(int32_t request, int32_t position, const at::Tensor& log_probs)>;

  Predictions(const Whisper& model, See see) : Watcher(model), see_(std::move(see)) {}
  using Watcher::run;

  void choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) override {
    stream().launch_aten([=, this] {
      for (int32_t i = 0; i < rows.logit_count.item<int32_t>(); ++i) {
        const auto row = rows.logit_row[i].item<int32_t>();
        see_(rows.audio[row].item<int32_t>(), rows.position[row].item<int32_t>(), logits[i].log_softmax(0));
      }
    });
    Watcher::choose_tokens(sequences, logits, rows);
  }

 private:
  See see_;
};

}  // namespace

Judge::Judge(const Whisper& exact, const std::vector<Request>& requests, std::function<void()> tick)
    : cases_(requests.size()), tick_(std::move(tick)) {
  for (size_t first = 0; first < requests.size(); first += kProbeClipsAtOnce) {
    const auto group = std::span(requests).subspan(first, std::min(kProbeClipsAtOnce, requests.size() - first));
    Predictions predictions(exact, [&](int32_t request, int32_t position, const at::Tensor& log_probs) {
      cases_[first + request].log_probs[position] = log_probs;
      ++tokens_;
    });
    for (const Result& result : predictions.run({group.begin(), group.end()})) {
      if (result.failed) throw std::runtime_error("the model computed values that are not numbers");
      cases_[first + result.id].transcript = result;
      // All but the first token is forced, so that the language is predicted as well.
      Request& forced = cases_[first + result.id].forced;
      forced = {.window = group[result.id].window, .prompt = {result.prompt.front()}};
      forced.forced.assign(result.prompt.begin() + 1, result.prompt.end());
      forced.forced.insert(forced.forced.end(), result.tokens.begin(), result.tokens.end());
      if (!result.hit_limit) forced.forced.push_back(exact.config.tokens.end);
      tick_();
    }
  }
}

double Judge::divergence(const Whisper& model, double limit) const {
  double mean = 0;
  for (const Case& clip : cases_) {
    Predictions(model, [&](int32_t /*request*/, int32_t position, const at::Tensor& log_probs) {
      const auto exact = clip.log_probs.find(position);
      if (exact == clip.log_probs.end()) return;
      mean += exact->second.exp().dot(exact->second - log_probs).item<double>() / static_cast<double>(tokens_);
    }).run({clip.forced});
    tick_();
    if (std::isnan(mean)) return std::numeric_limits<double>::infinity();
    if (mean > limit) break;
  }
  return mean;
}

}  // namespace ws
