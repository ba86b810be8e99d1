#include "csrc/engine/ctc_queue.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "csrc/engine/options.h"

namespace ws {

int64_t ctc_clips(DeviceKind device, int64_t batch, int64_t wanted) {
  check_range("batch size", batch, 1, kMaxSlots);
  const int64_t clips = encoder_clips(device, batch, wanted);
  check_range("number of clips in a pass of the encoder", clips, 1, kMaxSlots);
  return clips;
}

void CtcQueue::admit(const Request& request) {
  const std::span<const float> samples = request.window.samples;
  if (std::ssize(samples) > engine_.options().max_samples) {
    throw std::invalid_argument(
        c10::str("a window may have ", engine_.options().max_samples, " samples, not ", samples.size()));
  }
  waiting_.push_back({request.id, {samples.begin(), samples.end()}});
}

bool CtcQueue::cancel(int64_t id) {
  return std::erase_if(waiting_, [id](const Waiting& window) { return window.id == id; }) > 0;
}

std::vector<Result> CtcQueue::step() {
  const std::vector<Waiting> windows = std::exchange(waiting_, {});
  std::vector<std::span<const float>> clips(windows.size());
  std::ranges::transform(windows, clips.begin(), &Waiting::samples);
  std::vector<Result> results;
  for (const at::Tensor& logits : engine_.logits(clips)) {
    const int64_t id = windows[results.size()].id;
    Result& result = results.emplace_back();
    result.id = id;
    result.logits.assign(logits.data_ptr<float>(), logits.data_ptr<float>() + logits.numel());
    result.failed = !std::ranges::all_of(result.logits, [](float logit) { return std::isfinite(logit); });
  }
  return results;
}

}  // namespace ws
