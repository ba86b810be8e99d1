#include "csrc/eval/comparison.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "csrc/text/bootstrap.h"

namespace ws {
namespace {

using Json = nlohmann::ordered_json;

Json error_rates(std::span<const ClipScore> ours, std::span<const ClipScore> other) {
  Json rates = {{"samples", ours.size()}};
  const auto add = [&](const std::string& key, Metric metric) {
    const auto counts = [&](std::span<const ClipScore> clips) {
      std::vector<ErrorCounts> each(clips.size());
      std::ranges::transform(clips, each.begin(), metric);
      return each;
    };
    const Interval interval = paired_bootstrap(counts(ours), counts(other));
    const double our_rate = total(ours, metric).percent();
    const double other_rate = total(other, metric).percent();
    rates[key] = our_rate;
    rates["other_" + key] = other_rate;
    rates[key + "_difference"] = our_rate - other_rate;
    rates[key + "_difference_interval"] = {interval.low, interval.high};
  };
  add("wer", &ClipScore::words);
  add("cer", &ClipScore::characters);
  return rates;
}

Json error_rates_without_loops(std::span<const ClipScore> ours, std::span<const ClipScore> other) {
  std::vector<ClipScore> our_rest;
  std::vector<ClipScore> other_rest;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i].loops || other[i].loops) continue;
    our_rest.push_back(ours[i]);
    other_rest.push_back(other[i]);
  }
  return our_rest.empty() ? Json() : error_rates(our_rest, other_rest);
}

}  // namespace

Json compare(const Accuracy& ours, const Accuracy& other) {
  const Json rates = error_rates(ours.clips, other.clips);
  const int64_t our_loops = std::ranges::count(ours.clips, true, &ClipScore::loops);
  const int64_t other_loops = std::ranges::count(other.clips, true, &ClipScore::loops);
  Json comparison = rates;
  comparison["differing_transcripts"] = std::inner_product(
      ours.clips.begin(), ours.clips.end(), other.clips.begin(), int64_t{0}, std::plus(),
      [](const ClipScore& a, const ClipScore& b) { return a.transcript_crc32 != b.transcript_crc32; });
  comparison["loss_increase_percent"] =
      ours.loss && other.loss > 0 ? Json(100 * (*ours.loss / *other.loss - 1)) : Json();
  comparison["looping_samples"] = our_loops;
  comparison["other_looping_samples"] = other_loops;
  comparison["without_loops"] =
      our_loops + other_loops == 0 ? rates : error_rates_without_loops(ours.clips, other.clips);
  return comparison;
}

}  // namespace ws
