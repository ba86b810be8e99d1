#include "csrc/transcribe/anomalies.h"

#include <algorithm>

#include "csrc/transcribe/words.h"

namespace ws {
namespace {

constexpr std::string_view kPunctuation = "\"'“¿([{-\"'.。,，!！?？:：”)]}、";
constexpr int kWordsJudged = 8;
constexpr double kNearEdge = 2;  // seconds

// Improbable, hurried and drawn-out words count against a segment.
double oddness(const api::Word& word) {
  const double duration = word.end - word.start;
  return (word.probability < 0.15 ? 1 : 0) + 15 * std::max(0.133 - duration, 0.0) + std::max(duration - 2, 0.0);
}

bool is_anomaly(const api::Segment& segment) {
  double score = 0;
  int count = 0;
  for (const api::Word& word : segment.words) {
    if (count == kWordsJudged || kPunctuation.find(word.word) != std::string_view::npos) continue;
    score += oddness(word);
    ++count;
  }
  return score >= 3 || score + 0.01 >= count;
}

}  // namespace

void drop_anomalies(Segmentation& split, const Surroundings& around, double threshold) {
  std::vector<api::Segment>& segments = split.segments;
  const double start = to_seconds(around.window.begin);
  const double padded_end = to_seconds(around.window.begin + around.full_size);
  const auto next_with_words = [&](auto from) {
    return std::find_if(from, segments.end(), [](const api::Segment& segment) { return !segment.words.empty(); });
  };

  if (const double end = end_of_speech(segments); !split.closed && end > start && padded_end - end <= threshold) {
    split.resume = around.window.end;
  }
  auto segment = next_with_words(segments.begin());
  if (segment != segments.end() && is_anomaly(*segment) && segment->start - start > threshold) {
    split.resume = to_frames(segment->start);
    segments.clear();
    return;
  }
  for (double last_end = around.last_speech; segment != segments.end();) {
    const auto next = next_with_words(segment + 1);
    const bool is_last = next == segments.end();
    const double next_start = is_last ? to_seconds(around.window.end) : next->words.front().start;
    const bool quiet_before =
        segment->start - last_end > threshold || segment->start < threshold || segment->start - start < kNearEdge;
    const bool quiet_after = next_start - segment->end > threshold || (!is_last && is_anomaly(*next)) ||
                             padded_end - segment->end < kNearEdge;
    if (is_anomaly(*segment) && quiet_before && quiet_after) {
      const bool ends_audio = to_seconds(around.audio_end) - segment->end < threshold;
      split.resume = ends_audio ? around.audio_end : to_frames(std::max(start + 1, segment->start));
      segments.erase(segment, segments.end());
      return;
    }
    last_end = segment->end;
    segment = next;
  }
}

}  // namespace ws
