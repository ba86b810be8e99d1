#include "csrc/eval/evaluate.h"

#include <fmt/format.h>

#include "csrc/eval/report.h"
#include "csrc/eval/sweeps.h"

namespace ws {
namespace {

using Json = nlohmann::ordered_json;

struct Entrant {
  std::string label;
  Side side;
  bool with_loss = false;
  std::vector<Measurement> rounds;  // only the first keeps its clips
};

// Ours, the baseline, and the steps between them.
std::vector<Entrant> entrants_of(const Job& job) {
  std::vector<Entrant> entrants = {{"static", job.ours, job.options.loss}};
  if (job.options.baseline) entrants.push_back({"baseline", job.baseline, job.options.loss});
  if (!job.options.ablate) return entrants;
  for (const auto& [change, side] : ablation_steps(job.baseline, job.ours)) {
    if (side != job.baseline && side != job.ours) entrants.push_back({change, side});
  }
  return entrants;
}

// The sides take turns, so that a machine whose speed drifts treats them alike. Ours has had its first turn.
void take_turns(const Job& job, std::vector<Entrant>& entrants) {
  for (int round = 0; round < job.options.repeat; ++round) {
    for (Entrant& entrant : std::span(entrants).subspan(round == 0 ? 1 : 0)) {
      const std::string label = round == 0 ? entrant.label : fmt::format("{}, round {}", entrant.label, round + 1);
      Measurement m = measure(job, entrant.side, label, entrant.with_loss && round == 0, &entrants[0].rounds[0]);
      if (round > 0) m.clips = std::vector<ClipScore>();
      entrant.rounds.push_back(std::move(m));
    }
  }
}

void add_baseline(const Job& job, const std::vector<Entrant>& entrants, Json& report) {
  const Entrant& ours = entrants[0];
  const Entrant& baseline = entrants[1];
  report["baseline"] = side_report(baseline.side, baseline.rounds);
  const auto [mean, interval] = speedup(ours.rounds, baseline.rounds);
  report["speedup"] = mean;
  report["speedup_interval"] = interval;
  report["comparison"] = compare(ours.rounds[0].accuracy(), baseline.rounds[0].accuracy());
  if (!job.options.ablate) return;
  for (const auto& [change, side] : ablation_steps(job.baseline, job.ours)) {
    const Entrant& entrant = side == job.baseline ? baseline : *std::ranges::find(entrants, side, &Entrant::side);
    if (entrant.rounds.empty()) break;
    Json row = side_report(side, entrant.rounds);
    row["change"] = change;
    report["ablation"].push_back(row);
  }
}

}  // namespace

Json evaluate(const Job& job) {
  std::vector<Entrant> entrants = entrants_of(job);
  std::vector<Measurement>& rounds = entrants[0].rounds;
  rounds.push_back(measure(job, job.ours, entrants[0].label, job.options.loss, nullptr));
  Json report = {{"format_version", kReportVersion},
                 {"static", nullptr},
                 {"baseline", nullptr},
                 {"speedup", nullptr},
                 {"speedup_interval", nullptr}};
  try {
    const bool any_decoded = rounds[0].failed < rounds[0].samples;
    if (any_decoded) take_turns(job, entrants);
    if (any_decoded && !job.options.page.empty()) {
      if (!job.ctc) report.emplace("step_times", sweep_positions(job));
      report.emplace("batch_sizes", sweep_batch_sizes(job, rounds[0]));
    }
  } catch (const std::runtime_error& error) {
    report["error"] = error.what();
  }

  const Measurement& ours = rounds[0];
  report["static"] = side_report(job.ours, rounds);
  if (entrants.size() > 1 && !entrants[1].rounds.empty()) add_baseline(job, entrants, report);
  if (job.stored) {
    Json comparison = {{"file", job.stored->file().string()}, {"other_precision", job.stored->precision()}};
    comparison.update(compare(ours.accuracy(), job.stored->accuracy()));
    report["stored_comparison"] = comparison;
  }
  report["settings"] = settings_report(job, ours);
  report["gate"] = check_limits(job.options.limits, report);
  report["plan"] = plan_to_json(job.plan);
  report["hardware"] = hardware_report(job);
  if (!job.options.page.empty()) report["worst_clips"] = ours.worst;
  report["clips"] = ours.clips;
  return report;
}

}  // namespace ws
