#include "csrc/eval/sweeps.h"

#include <fmt/format.h>

#include "csrc/eval/loaded_model.h"
#include "csrc/eval/report.h"
#include "csrc/eval/stopwatch.h"
#include "csrc/eval/transcripts.h"
#include "csrc/measure/child_process.h"
#include "csrc/measure/statistics.h"
#include "csrc/terminal/progress.h"

namespace ws {
namespace {

using Json = nlohmann::ordered_json;
using Points = std::vector<std::pair<double, double>>;

constexpr int64_t kMostSlots = 8;
constexpr int64_t kPointsOnALine = 28;

// Forced tokens keep every slot going to the last position, and with no spare rows a step feeds each slot one of them.
std::vector<double> step_milliseconds(const Job& job, const Side& side, const std::string& label) {
  const LoadedModel loaded(job, side);
  EngineOptions options = job.engine_options(side);
  options.prompt_rows = 1;
  options.beams = 1;
  Engine engine(loaded.model, options);
  const std::vector<float> samples = first_window(job).value().samples;
  Request request{.window = {.samples = samples}, .prompt = {job.config.tokens.start}};
  request.forced.assign(job.max_length - 1, 0);
  for (; engine.has_room(); ++request.id) engine.admit(request);
  engine.synchronize();

  std::vector<double> times;
  Progress progress(label, job.max_length - 1);
  while (std::ssize(times) < job.max_length - 1) {
    progress.set(std::ssize(times));
    const Stopwatch clock;
    engine.step();
    times.push_back(1000 * clock.seconds());
  }
  engine.synchronize();
  return times;
}

// Each is the median of some neighbouring positions.
Points medians(const std::vector<double>& times) {
  const int64_t width = (std::ssize(times) + kPointsOnALine - 1) / kPointsOnALine;
  Points points;
  for (int64_t from = 0; from < std::ssize(times); from += width) {
    const int64_t to = std::min(from + width, std::ssize(times));
    points.emplace_back((from + to) / 2, percentile({times.begin() + from, times.begin() + to}, 0.5));
  }
  return points;
}

Json line(const std::string& label, const Side& side, const Points& points) {
  return {{"label", label}, {"settings", side_settings(side)}, {"points", points}};
}

std::vector<std::pair<std::string, Side>> sides_of(const Job& job) {
  if (!job.options.baseline) return {{"ours", job.ours}};
  return {{"ours", job.ours}, {"baseline", job.baseline}};
}

}  // namespace

Json sweep_positions(const Job& job) {
  Job few = job;
  few.batch_size = std::min(job.batch_size, kMostSlots);
  Json lines;
  for (auto [name, side] : sides_of(job)) {
    for (const CacheKind cache : {CacheKind::kStatic, CacheKind::kDynamic}) {
      side.cache = cache;
      if (cache == CacheKind::kDynamic) side.graph = false;  // or each step would be a capture
      const std::string label = fmt::format("{}, {} cache", name, cache == CacheKind::kStatic ? "static" : "dynamic");
      const std::vector<double> times =
          in_child_process([&] { return step_milliseconds(few, side, "step times: " + label); });
      lines.push_back(line(label, side, medians(times)));
    }
  }
  return {{"slots", few.batch_size}, {"lines", lines}};
}

Json sweep_batch_sizes(const Job& job, const Measurement& ours) {
  Job part = job;
  part.dataset = std::make_shared<Dataset>(job.dataset->first(std::max(2 * job.batch_size, kMostSlots)));
  const int64_t largest = std::min(job.batch_size, part.dataset->size());
  Json lines;
  for (const auto& [name, side] : sides_of(job)) {
    Points points;
    for (int64_t size = 1; size < 2 * largest; size *= 2) {
      part.batch_size = std::min(size, largest);
      const Measurement run = measure(part, side, fmt::format("{}, batch {}", name, part.batch_size), false, &ours);
      points.emplace_back(part.batch_size, run.samples_per_second());
    }
    lines.push_back(line(name, side, points));
  }
  return {{"samples", part.dataset->size()}, {"lines", lines}};
}

}  // namespace ws
