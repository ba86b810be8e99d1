#include "csrc/transcribe/segments.h"

#include <algorithm>

namespace ws {

Segmentation split_segments(std::span<const int32_t> tokens, int32_t first_timestamp, Frames window) {
  const int64_t count = std::ssize(tokens);
  const auto is_time = [&](int64_t index) { return tokens[index] >= first_timestamp; };
  const auto frame_of = [&](int64_t index) {
    return window.begin + std::max(tokens[index] - first_timestamp, 0) * kFramesPerTimestamp;
  };
  Segmentation result{.closed = count >= 2 && is_time(count - 1) && !is_time(count - 2), .resume = window.end};
  int64_t taken = 0;
  const auto take = [&](int64_t until, Frames time) {
    result.segments.push_back({.seek = window.begin,
                               .start = to_seconds(time.begin),
                               .end = to_seconds(time.end),
                               .tokens = {tokens.begin() + taken, tokens.begin() + until}});
    taken = until;
  };

  for (int64_t i = 1; i < count; ++i) {
    if (is_time(i - 1) && is_time(i)) take(i, {frame_of(taken), frame_of(i - 1)});
  }
  if (taken == 0) {
    int64_t last = count - 1;
    while (last >= 0 && !is_time(last)) --last;
    take(count, {window.begin, last >= 0 && frame_of(last) > window.begin ? frame_of(last) : window.end});
  } else if (result.closed) {
    take(count, {frame_of(taken), frame_of(count - 1)});
  } else {
    result.unfinished.assign(tokens.begin() + taken, tokens.end());
    if (frame_of(taken - 1) > window.begin) result.resume = frame_of(taken - 1);
  }
  return result;
}

std::vector<int32_t> without_loop(std::span<const int32_t> tokens, int32_t first_timestamp) {
  std::vector<int64_t> text;  // indices
  for (int64_t i = 0; i < std::ssize(tokens); ++i) {
    if (tokens[i] < first_timestamp) text.push_back(i);
  }
  const int64_t count = std::ssize(text);
  int64_t most_repeated = 0;
  for (int64_t period = 1; 2 * period <= count; ++period) {
    int64_t at = count - 1;
    while (at >= period && tokens[text[at]] == tokens[text[at - period]]) --at;
    if (const int64_t repeated = count - 1 - at; repeated >= period) most_repeated = std::max(most_repeated, repeated);
  }
  return {tokens.begin(), most_repeated > 0 ? tokens.begin() + text[count - most_repeated] : tokens.end()};
}

void clamp_times(api::Segment& segment, double latest) {
  const auto clamp = [latest](auto& timed) {
    timed.start = std::clamp(timed.start, 0.0, latest);
    timed.end = std::clamp(timed.end, timed.start, latest);
  };
  clamp(segment);
  for (api::Word& word : segment.words) clamp(word);
}

}  // namespace ws
