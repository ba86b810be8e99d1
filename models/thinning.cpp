#include "models/thinning.h"

#include <algorithm>
#include <cmath>

namespace ws {

KeptFrames keep_frames(const Thinning* thinning, int64_t audio_frames, int64_t window_frames) {
  std::vector<int64_t> stands_for(window_frames, 1);
  if (thinning != nullptr) {
    std::vector<int64_t> others;
    for (int64_t frame = audio_frames + thinning->margin; frame < window_frames; ++frame) {
      if (std::ranges::binary_search(thinning->sinks, frame)) continue;
      others.push_back(frame);
      stands_for[frame] = 0;
    }
    const int64_t groups = std::min<int64_t>(thinning->spread, std::ssize(others));
    // The groups grow with the square of their number, since frames differ most just after the audio.
    const auto start = [&](int64_t group) {
      return group + (std::ssize(others) - groups) * group / groups * group / groups * group / groups;
    };
    for (int64_t group = 0; group < groups; ++group) {
      const int64_t begin = start(group);
      const int64_t end = start(group + 1);
      stands_for[others[(begin + end) / 2]] = end - begin;
    }
  }
  KeptFrames kept;
  for (int32_t frame = 0; frame < window_frames; ++frame) {
    if (stands_for[frame] == 0) continue;
    kept.positions.push_back(frame);
    kept.bias.push_back(std::log(static_cast<float>(stands_for[frame])));
  }
  for (int32_t frame = 0; frame < window_frames; ++frame) {
    if (stands_for[frame] == 0) kept.positions.push_back(frame);
  }
  return kept;
}

}  // namespace ws
