#include "csrc/eval/summary.h"

#include <fmt/format.h>

namespace ws {
namespace {

using Json = nlohmann::ordered_json;
using Lines = std::vector<std::string>;

struct Figure {
  const char* label;
  const char* key;
  int decimals;
};

constexpr Figure kWer = {"WER %", "wer", 2};
constexpr Figure kCer = {"CER %", "cer", 2};
constexpr Figure kSpeed = {"samples/s", "samples_per_second", 2};
constexpr Figure kMemory = {"peak memory MB", "peak_memory_mb", 0};
constexpr Figure kCaptures = {"graph captures", "graph_captures", 0};
constexpr Figure kOtherFigures[] = {{"loss per token", "loss", 4},
                                    kSpeed,
                                    {"samples/s, 95% interval", "samples_per_second_interval", 2},
                                    {"RTFx", "rtfx", 1},
                                    {"latency p50 ms", "latency_p50_ms", 0},
                                    {"latency p95 ms", "latency_p95_ms", 0},
                                    kMemory,
                                    {"peak device memory MB", "peak_device_memory_mb", 0},
                                    {"set-up s", "setup_seconds", 2},
                                    kCaptures,
                                    {"capture time s", "graph_capture_seconds", 3},
                                    {"graph replays", "graph_replays", 0},
                                    {"clips that loop", "looping_samples", 0},
                                    {"clips at length limit", "length_limit_hits", 0},
                                    {"untimed: audio loading s", "loading_seconds", 2},
                                    {"untimed: loss pass s", "loss_seconds", 2}};

// A number, an interval or nothing.
std::string rounded(const Json& value, int decimals, bool sign = false) {
  if (value.is_null()) return "-";
  if (value.is_array()) return rounded(value[0], decimals, sign) + " to " + rounded(value[1], decimals, sign);
  return fmt::format(fmt::runtime(sign ? "{:+.{}f}" : "{:.{}f}"), value.get<double>(), decimals);
}

std::string cell(const Json& side, const Figure& figure) { return rounded(side[figure.key], figure.decimals); }

std::string text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

bool is_ctc(const Json& report) { return report["settings"].value("family", "") == "wav2vec2"; }

Lines heading(const Json& report) {
  const Json& settings = report["settings"];
  const Json& ours = report["static"];
  const auto setting = [&](const char* key) { return text(settings[key]); };
  const std::string decoding = is_ctc(report)
                                   ? "greedy CTC, batch " + setting("batch_size")
                                   : fmt::format("{}, beam {}, batch {}, max length {}", setting("task"),
                                                 setting("beam_size"), setting("batch_size"), setting("max_length"));
  return {fmt::format("{} on {}: {} clips, {} s", setting("model"), setting("dataset"), text(ours["samples"]),
                      rounded(ours["audio_seconds"], 0)),
          fmt::format("language {}, {}, normaliser {}", setting("language").empty() ? "unknown" : setting("language"),
                      decoding, setting("normalizer")),
          fmt::format("{}, {} threads, {}", text(report["hardware"][settings["device"] == "cpu" ? "cpu" : "gpu"]),
                      setting("threads"), text(ours["kernels"])),
          "plan: " + setting("plan")};
}

Table sides_table(const Json& report, bool cer_leads) {
  Table table;
  const auto add_row = [&](const std::string& label, const auto& value) {
    table.push_back({label});
    for (const char* side : {"static", "baseline"}) {
      if (!report[side].is_null()) table.back().push_back(value(side));
    }
  };
  const auto add_figure = [&](const Figure& figure) {
    add_row(figure.label, [&](const char* side) { return cell(report[side], figure); });
  };
  add_row("", [](const char* side) { return side; });
  for (const auto& setting : report["static"]["settings"].items()) {
    add_row(setting.key(), [&](const char* side) { return text(report[side]["settings"][setting.key()]); });
  }
  table.emplace_back();
  add_figure(cer_leads ? kCer : kWer);
  add_figure(cer_leads ? kWer : kCer);
  for (const Figure& figure : kOtherFigures) {
    if (!report["static"][figure.key].is_null()) add_figure(figure);
  }
  return table;
}

std::string difference(const Json& rates, bool cer) {
  const std::string key = cer ? "cer" : "wer";
  return fmt::format("{} {} against {}: difference {} points (95% paired bootstrap interval {})", cer ? "CER" : "WER",
                     rounded(rates[key], 2), rounded(rates["other_" + key], 2),
                     rounded(rates[key + "_difference"], 2, true),
                     rounded(rates[key + "_difference_interval"], 2, true));
}

void add_comparison(const std::string& opening, const Json& comparison, bool cer_leads, Lines& lines) {
  const Json& loss = comparison["loss_increase_percent"];
  lines.push_back(fmt::format("{} {} of {} transcripts differ{}", opening, text(comparison["differing_transcripts"]),
                              text(comparison["samples"]),
                              loss.is_null() ? "" : fmt::format("; loss {}%", rounded(loss, 2, true))));
  if (cer_leads) lines.push_back(difference(comparison, true));
  lines.push_back(difference(comparison, false));
  const Json& rest = comparison["without_loops"];
  if (rest.is_null() || rest["samples"] == comparison["samples"]) return;
  lines.push_back(
      fmt::format("clips that loop: {} against {}; on the {} where neither does:", text(comparison["looping_samples"]),
                  text(comparison["other_looping_samples"]), text(rest["samples"])));
  lines.push_back("  " + difference(rest, cer_leads));
}

Lines findings(const Json& report, bool cer_leads) {
  Lines lines;
  if (report.contains("comparison")) {
    const Json& interval = report["speedup_interval"];
    const std::string spread = interval.is_null()
                                   ? ""
                                   : fmt::format(" (95% interval {} over {} rounds)", rounded(interval, 2),
                                                 report["baseline"]["round_seconds"].size());
    add_comparison(fmt::format("speed-up {}x{};", rounded(report["speedup"], 2), spread), report["comparison"],
                   cer_leads, lines);
    if (!report.contains("ablation")) {
      lines.emplace_back(
          "The speed-up is that of all the differing settings together; --ablate shows each one's share.");
    }
  }
  if (report.contains("stored_comparison")) {
    const Json& stored = report["stored_comparison"];
    if (!lines.empty()) lines.emplace_back();
    add_comparison(fmt::format("stored run {} ({}):", text(stored["file"]), text(stored["other_precision"])), stored,
                   cer_leads, lines);
  }
  return lines;
}

Table ablation_table(const Json& rows, const Figure& error_rate) {
  Table table = {{"ablation", kSpeed.label, "this step", "so far", error_rate.label, kMemory.label, kCaptures.label},
                 {}};
  const auto ratio = [&](size_t a, size_t b) {
    return fmt::format("{:.2f}x", rows[a][kSpeed.key].get<double>() / rows[b][kSpeed.key].get<double>());
  };
  for (size_t i = 0; i < rows.size(); ++i) {
    table.push_back({(i > 0 ? "+ " : "") + text(rows[i]["change"]), cell(rows[i], kSpeed), i > 0 ? ratio(i, i - 1) : "",
                     ratio(i, 0), cell(rows[i], error_rate), cell(rows[i], kMemory), cell(rows[i], kCaptures)});
  }
  return table;
}

Lines remarks(const Json& report) {
  const Json& ours = report["static"];
  Lines lines;
  const auto remark = [&](int64_t clips, const char* what) {
    if (clips > 0) lines.push_back(fmt::format("{} of {} clips {}", clips, text(ours["samples"]), what));
  };
  remark(ours["failed_samples"], "failed, and are scored as deletions");
  remark(ours["split_samples"], is_ctc(report)
                                    ? "were decoded in overlapping windows"
                                    : "were over 30 s, and were decoded with timestamps, context and fallback");
  if (!ours["loss"].is_null()) {
    remark(ours["samples"].get<int64_t>() - ours["loss_samples"].get<int64_t>(),
           is_ctc(report) ? "have no loss: they failed, are too long, or have words outside the alphabet"
                          : "failed or are too long for the loss");
  }
  return lines;
}

Table gate_table(const Json& checks) {
  Table table = {{"gate", "measured", "limit", "result"}, {}};
  for (const Json& check : checks) {
    const bool is_floor = check.contains("at_least");
    table.push_back({check["figure"], rounded(check["value"], check["value"].is_number_integer() ? 0 : 2),
                     fmt::format("{} {:.4g}", is_floor ? "at least" : "at most",
                                 check[is_floor ? "at_least" : "at_most"].get<double>()),
                     check["passed"] == true ? "passed" : "MISSED"});
  }
  return table;
}

}  // namespace

Summary summarize(const Json& report) {
  const bool cer_leads = report["settings"]["lead_metric"] == "cer";
  return {
      .heading = heading(report),
      .sides = sides_table(report, cer_leads),
      .findings = findings(report, cer_leads),
      .ablation = report.contains("ablation") ? ablation_table(report["ablation"], cer_leads ? kCer : kWer) : Table(),
      .remarks = remarks(report),
      .gate = report["gate"].empty() ? Table() : gate_table(report["gate"])};
}

}  // namespace ws
