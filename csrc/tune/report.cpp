#include "csrc/tune/report.h"

#include <fmt/format.h>

#include <array>

#include "csrc/html/chart.h"
#include "csrc/html/document.h"
#include "csrc/html/escape.h"

namespace ws::tune {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array kKindNames = {"alone", "saturated", "arrivals", "confirmation"};
constexpr double kChartedLimits = 3;  // a trial that is slower would squeeze the others together

const char* kind_name(const Trial& trial) { return kKindNames.at(static_cast<size_t>(trial.kind)); }

Cells heading(const Goal& goal) {
  return {"Trial", "Threads", "Batch", "Encoder", "Requests", "Per second", percentile_name(goal) + " (ms)", "Result"};
}

std::string result(const Goal& goal, const Record& record) {
  const auto& [trial, outcome] = record;
  if (!outcome.error.empty()) return "failed: " + outcome.error;
  if (trial.kind == Trial::Kind::kAlone) return outcome.latency_ms > goal.max_latency_ms ? "too slow" : "";
  if (!trial.is_open_loop()) return "";
  return fmt::format("{}: {} late, {} allowed", record.passed() ? "met" : "missed", outcome.late, trial.most_late);
}

Cells cells(const Goal& goal, const Record& record) {
  const auto& [trial, outcome] = record;
  const auto figure = [&](const std::string& text) { return record.outcome.error.empty() ? text : ""; };
  return {kind_name(trial),
          fmt::to_string(trial.setting.threads),
          fmt::to_string(trial.setting.batch_size),
          fmt::to_string(trial.setting.encoder_batch_size),
          figure(fmt::to_string(outcome.requests)),
          figure(fmt::format("{:.2f}", outcome.rate)),
          figure(fmt::format("{:.0f}{}", outcome.latency_ms, outcome.stopped_early ? "+" : "")),
          result(goal, record)};
}

std::string line(const Cells& row) {
  std::string text = fmt::format("{:<12} {:>7} {:>6} {:>8} {:>9} {:>11} {:>11}  {}", row[0], row[1], row[2], row[3],
                                 row[4], row[5], row[6], row[7]);
  return text.erase(text.find_last_not_of(' ') + 1) + '\n';
}

std::string chart(const Goal& goal, std::span<const Record> records, const std::optional<Record>& winner) {
  Line met{.label = "Met the limit", .colour = 0, .scattered = true};
  Line missed{.label = "Missed it", .colour = 1, .scattered = true};
  Line closed{.label = "Alone or saturated", .colour = 2, .scattered = true};
  double most_rate = 0;
  double least_ms = std::numeric_limits<double>::infinity();
  for (const Record& record : records) {
    if (record.outcome.error.empty()) least_ms = std::min(least_ms, record.outcome.latency_ms);
  }
  for (const Record& record : records) {
    const Outcome& outcome = record.outcome;
    if (!outcome.error.empty() || outcome.latency_ms > kChartedLimits * std::max(goal.max_latency_ms, least_ms))
      continue;
    Line& line = !record.trial.is_open_loop() ? closed : record.passed() ? met : missed;
    line.points.emplace_back(outcome.latency_ms, outcome.rate);
    most_rate = std::max(most_rate, outcome.rate);
  }
  if (most_rate == 0) return "";
  LineChart picture{.x_label = percentile_name(goal) + " latency (ms)", .y_label = "Requests a second"};
  picture.lines = {
      {"Limit", 2, true, {{goal.max_latency_ms, 0}, {goal.max_latency_ms, most_rate}}}, closed, missed, met};
  if (winner) {
    picture.lines.push_back(
        {"Confirmed rate", 0, true, {{0, winner->outcome.rate}, {goal.max_latency_ms, winner->outcome.rate}}});
  }
  std::erase_if(picture.lines, [](const Line& line) { return line.points.empty(); });
  return draw(picture) +
         R"(<p class="dim">Trials far past the limit are only in the table. One that is certain to miss is stopped, )"
         "so its latency, marked +, would have been higher.</p>";
}

}  // namespace

std::string describe(const Setting& setting) {
  return fmt::format("{} thread{}, batch size {}, encoder batch size {}", setting.threads,
                     setting.threads == 1 ? "" : "s", setting.batch_size, setting.encoder_batch_size);
}

std::string percentile_name(const Goal& goal) { return fmt::format("p{:g}", 100 * goal.percentile); }

std::string describe(const Goal& goal, const Record& record) {
  const auto& [trial, outcome] = record;
  std::string load = trial.kind == Trial::Kind::kAlone ? "for one request at a time"
                                                       : fmt::format("at {:.2f} requests a second", outcome.rate);
  if (!record.passed()) {
    load += fmt::format(", where {} of the first {} were late and {} of {} may be", outcome.late, outcome.requests,
                        trial.most_late, trial.requests);
  }
  return fmt::format("{}: {} {}{:.0f} ms {}.", describe(trial.setting), percentile_name(goal),
                     outcome.stopped_early ? "at least " : "", outcome.latency_ms, load);
}

std::string heading_line(const Goal& goal) { return line(heading(goal)); }

std::string record_line(const Goal& goal, const Record& record) { return line(cells(goal, record)); }

nlohmann::ordered_json to_json(const Setting& setting) {
  return {{"threads", setting.threads},
          {"batch_size", setting.batch_size},
          {"encoder_batch_size", setting.encoder_batch_size}};
}

nlohmann::ordered_json to_json(const Record& record) {
  nlohmann::ordered_json entry = {{"kind", kind_name(record.trial)}};
  entry.update(to_json(record.trial.setting));
  if (!record.outcome.error.empty()) {
    entry["error"] = record.outcome.error;
    return entry;
  }
  entry.update(nlohmann::json(record.outcome));
  entry.erase("error");
  if (record.trial.is_open_loop()) entry.update({{"most_late", record.trial.most_late}, {"passed", record.passed()}});
  return entry;
}

std::string format_page(const Goal& goal, std::span<const Record> records, const std::optional<Record>& winner,
                        std::span<const std::string> findings) {
  std::string body;
  for (const std::string& finding : findings) body += fmt::format("<p>{}</p>\n", escape_html(finding));
  std::vector<Cells> rows = {heading(goal)};
  for (const Record& record : records) rows.push_back(cells(goal, record));
  return html_document(
      fmt::format("Throughput with {} latency under {:g} ms", percentile_name(goal), goal.max_latency_ms),
      body + chart(goal, records, winner) + html_table(rows));
}

}  // namespace ws::tune
