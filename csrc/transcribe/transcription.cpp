#include "csrc/transcribe/transcription.h"

#include <fmt/format.h>

#include <algorithm>

#include "csrc/transcribe/segments.h"

namespace ws {

std::deque<Frames> Transcription::clips_of(const std::vector<double>& times) const {
  const int64_t frames = recording_.frames();
  const auto frame = [&](size_t i, int64_t otherwise) {
    return i < times.size() ? to_frames(std::min(times[i], to_seconds(frames))) : otherwise;
  };
  std::deque<Frames> clips;
  for (size_t i = 0; i == 0 || i < times.size(); i += 2) {
    if (const Frames clip{frame(i, 0), frame(i + 1, frames)}; clip.size() > 0) clips.push_back(clip);
  }
  return clips;
}

void Transcription::check(const Result& result, double seconds) {
  if (!result.failed) return;
  throw api::Error(api::Error::Kind::kFailed,
                   fmt::format("the model computed NaN or infinity for the audio at {} s", seconds));
}

void Transcription::publish(api::Segment segment, double latest) {
  segment.id = segments_made_++;
  clamp_times(segment, latest);
  final_.push_back(std::move(segment));
}

void check_clip_timestamps(const std::vector<double>& times) {
  for (size_t i = 0; i < times.size(); ++i) {
    if (std::isnan(times[i]) || times[i] < 0) {
      throw std::runtime_error(fmt::format("each of clip_timestamps must be 0 or more, not {}", times[i]));
    }
    if (i % 2 == 1 && times[i] < times[i - 1]) {
      throw std::runtime_error("in clip_timestamps, a clip ends before it starts");
    }
  }
}

}  // namespace ws
