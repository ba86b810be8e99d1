#include "csrc/eval/report.h"

#include <fmt/ranges.h>
#include <torch/headeronly/version.h>

#include <set>

#include "csrc/measure/statistics.h"
#include "csrc/text/languages.h"
#include "graphs/host_limits.h"

namespace ws {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMegabyte = 1e6;

std::vector<double> each(std::span<const Measurement> rounds, auto figure) {
  std::vector<double> values(rounds.size());
  std::ranges::transform(rounds, values.begin(), figure);
  return values;
}

Json interval_report(std::span<const double> values) {
  if (values.size() < 2 || std::ranges::min(values) <= 0) return nullptr;
  const auto [low, high] = geometric_mean_interval(values);
  return {low, high};
}

}  // namespace

Json side_settings(const Side& side) {
  Json settings;
  for (const auto& [key, value] : describe(side)) settings[key] = value;
  return settings;
}

Json side_report(const Side& side, std::span<const Measurement> rounds) {
  const Measurement& m = rounds.front();
  const auto mean = [&](auto figure) { return geometric_mean(each(rounds, figure)); };
  const auto megabytes = [&](auto figure) { return std::ranges::max(each(rounds, figure)) / kMegabyte; };
  const ErrorCounts words = total(m.clips, &ClipScore::words);
  const ErrorCounts characters = total(m.clips, &ClipScore::characters);
  const std::optional<double> loss = m.accuracy().loss;
  return {
      {"settings", side_settings(side)},
      {"kernels", m.kernels},
      {"samples", m.samples},
      {"samples_per_second", mean(&Measurement::samples_per_second)},
      {"samples_per_second_interval", interval_report(each(rounds, &Measurement::samples_per_second))},
      {"rtfx", m.audio_seconds / mean(&Measurement::clock_seconds)},
      {"wer", words.percent()},
      {"cer", characters.percent()},
      {"word_errors", words.errors},
      {"reference_words", words.reference_length},
      {"character_errors", characters.errors},
      {"reference_characters", characters.reference_length},
      {"loss", loss ? Json(*loss) : Json()},
      {"loss_samples", m.loss_clips},
      {"latency_p50_ms", mean(&Measurement::latency_p50) * 1000},
      {"latency_p95_ms", mean(&Measurement::latency_p95) * 1000},
      {"peak_memory_mb", megabytes(&Measurement::peak_memory_bytes)},
      {"peak_device_memory_mb", m.peak_device_bytes > 0 ? Json(megabytes(&Measurement::peak_device_bytes)) : Json()},
      {"graph_captures", m.captures},
      {"graph_captures_after_setup", m.captures_after_setup},
      {"graph_capture_seconds", mean(&Measurement::capture_seconds)},
      {"graph_replays", m.replays},
      {"generated_tokens", m.tokens},
      {"looping_samples", std::ranges::count(m.clips, true, &ClipScore::loops)},
      {"length_limit_hits", m.hit_limit},
      {"split_samples", m.split},
      {"failed_samples", std::ranges::max_element(rounds, {}, &Measurement::failed)->failed},
      {"audio_seconds", m.audio_seconds},
      {"seconds", mean(&Measurement::clock_seconds)},
      {"round_seconds", each(rounds, &Measurement::clock_seconds)},
      {"setup_seconds", mean(&Measurement::setup_seconds)},
      {"loading_seconds", mean(&Measurement::loading_seconds)},
      {"loss_seconds", m.loss_seconds}};
}

std::pair<double, Json> speedup(std::span<const Measurement> ours, std::span<const Measurement> other) {
  std::vector<double> ratios(std::min(ours.size(), other.size()));
  for (size_t i = 0; i < ratios.size(); ++i) ratios[i] = ours[i].samples_per_second() / other[i].samples_per_second();
  return {geometric_mean(ratios), interval_report(ratios)};
}

Json settings_report(const Job& job, const Measurement& ours) {
  const Normalizers used = job.normalizers();
  std::set<std::string> languages;
  std::set<std::string> normalizers;
  int64_t unspaced = 0;
  for (const ClipScore& clip : ours.clips) {
    if (clip.language.empty() && !job.ctc) continue;
    if (languages.insert(clip.language).second) normalizers.insert(used.of(clip.language).name());
    unspaced += is_unspaced(used.written_language(clip.language)) ? 1 : 0;
  }
  if (!used.has_spellings() && normalizers.erase("english") > 0) {
    normalizers.insert("english without a spelling list (the checkpoint has no normalizer.json)");
  }
  Json settings = job.conditions();
  settings.update(
      {{"family", job.ctc ? "wav2vec2" : "whisper"},
       {"dataset", job.dataset->description()},
       {"language", fmt::format("{}", fmt::join(languages, ","))},
       {"device", name(job.device)},
       {"precision", name(job.ours.plan.precision)},
       {"plan", describe(job.plan, job.ctc ? std::nullopt : std::optional(Padding::kSilence))},
       {"batch_size", job.batch_size},
       {"encoder_batch_size", job.ctc ? job.ctc_options(job.ours).clips : job.engine_options(job.ours).encoder_clips},
       {"threads", job.threads},
       {"normalizer", fmt::format("{}", fmt::join(normalizers, ","))},
       {"lead_metric", 2 * unspaced > ours.samples ? "cer" : "wer"},
       {"notes", job.notes}});
  return settings;
}

Json hardware_report(const Job& job) {
  const std::string processor = cpuinfo("/", {"model name"});
  return {{"cpu", processor.empty() ? "unknown processor" : processor},
          {"gpu", job.gpu.empty() ? Json() : Json(job.gpu)},
          {"cores", usable_cores()},
          {"memory_mb", static_cast<double>(proc_field_bytes("/proc/meminfo", "MemTotal")) / kMegabyte},
          {"libtorch", TORCH_VERSION}};
}

}  // namespace ws
