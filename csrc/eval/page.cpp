#include "csrc/eval/page.h"

#include <fmt/format.h>

#include "csrc/eval/edits.h"
#include "csrc/eval/summary.h"
#include "csrc/eval/worst_clips.h"
#include "csrc/html/chart.h"
#include "csrc/html/document.h"
#include "csrc/html/escape.h"

namespace ws {
namespace {

using Json = nlohmann::ordered_json;

// A recording of hours has more differences than anyone would read.
constexpr size_t kMostColumns = 600;

std::string paragraphs(std::span<const std::string> lines, const char* style = "") {
  std::string out;
  for (const std::string& line : lines) out += fmt::format("<p class=\"{}\">{}</p>\n", style, escape_html(line));
  return out;
}

// The arguments are HTML.
std::string section(const char* title, const std::string& explanation, const std::string& body) {
  return fmt::format("<section><h2>{}</h2><p class=\"dim\">{}</p>\n{}</section>\n", title, explanation, body);
}

std::string columns(const std::string& sections) { return "<div class=\"columns\">" + sections + "</div>\n"; }

int colour_of(const Json& side) { return side["settings"]["kernels"] == "fused" ? 0 : 1; }

std::string ablation(const Json& rows, const Table& figures) {
  std::vector<Bar> bars;
  for (const Json& row : rows) {
    const double speed = row["samples_per_second"];
    bars.push_back({(bars.empty() ? "" : "+ ") + row["change"].get<std::string>(), speed,
                    fmt::format("{:.2f}×", speed / rows[0]["samples_per_second"].get<double>()), colour_of(row)});
  }
  return section("Ablation", "Speed over the baseline's, as each change is added to those above it.",
                 draw(bars) + html_table(figures));
}

std::string sweep(const Json& lines, LineChart chart) {
  for (const Json& line : lines) {
    chart.lines.push_back({line["label"], colour_of(line), line["settings"]["cache"] == "dynamic", line["points"]});
  }
  return draw(chart);
}

std::string sweeps(const Json& report) {
  std::string out;
  if (report.contains("step_times")) {
    const Json& times = report["step_times"];
    out += section("Step time against position",
                   fmt::format("One decode step of {} sequences, all at the same position.", times["slots"].dump()),
                   sweep(times["lines"], {.x_label = "position", .y_label = "ms a step"}));
  }
  if (report.contains("batch_sizes")) {
    const Json& sizes = report["batch_sizes"];
    out += section("Throughput against batch size",
                   fmt::format("One run over the first {} clips for each point.", sizes["samples"].dump()),
                   sweep(sizes["lines"], {.x_label = "batch size", .y_label = "samples/s", .doubling = true}));
  }
  return columns(out);
}

// Characters join their neighbours of the same kind, so that marks stay on their letters. Of words, only those that
// one side lacks do.
std::vector<Edit> join_runs(const std::vector<Edit>& edits, bool characters) {
  const auto kind = [](const Edit& edit) {
    return std::tuple(edit.is_error(), edit.reference.empty(), edit.transcript.empty());
  };
  std::vector<Edit> runs;
  for (const Edit& edit : edits) {
    const bool may_join = characters || edit.reference.empty() || edit.transcript.empty();
    if (runs.empty() || !may_join || kind(runs.back()) != kind(edit)) {
      runs.push_back(edit);
      continue;
    }
    for (const auto side : {&Edit::reference, &Edit::transcript}) {
      if (!(edit.*side).empty()) runs.back().*side += (characters ? "" : " ") + edit.*side;
    }
  }
  return runs;
}

std::string aligned_text(const WorstClip& clip) {
  const bool characters = clip.metric == "cer";
  const std::vector<Edit> runs = join_runs(
      align(split_units(clip.normalized_reference, characters), split_units(clip.normalized_transcript, characters)),
      characters);
  std::string out;
  for (const Edit& run : std::span(runs).first(std::min(runs.size(), kMostColumns))) {
    const auto half = [&](const std::string& text, const char* error_tag) {
      return fmt::format("<{0}>{1}</{0}>", run.is_error() && !text.empty() ? error_tag : "span", escape_html(text));
    };
    out += fmt::format(R"(<div class="pair">{}{}</div>)", half(run.reference, "del"), half(run.transcript, "ins"));
  }
  return fmt::format(R"(<div class="edits" dir="auto" lang="{}">{}</div>{})", escape_html(clip.language), out,
                     runs.size() > kMostColumns ? R"(<p class="dim">The rest is left out.</p>)" : "");
}

std::string worst_clips(const std::vector<WorstClip>& clips) {
  std::string out;
  for (const WorstClip& clip : clips) {
    out += fmt::format("<article><h3><bdi>{}</bdi> <span>{} {} in {} {}{}</span></h3>\n{}\n", escape_html(clip.name),
                       clip.errors, clip.errors == 1 ? "error" : "errors", clip.reference_length,
                       clip.metric == "cer" ? "characters" : "words", clip.loops ? ", loops" : "", aligned_text(clip));
    out += fmt::format(R"(<details><summary>Before normalisation</summary><dl><dt>Reference</dt>)"
                       R"(<dd dir="auto" lang="{0}">{1}</dd><dt>Transcript</dt><dd dir="auto" lang="{0}">{2}</dd>)"
                       "</dl></details></article>\n",
                       escape_html(clip.language), escape_html(clip.reference), escape_html(clip.transcript));
  }
  return section("Worst clips",
                 clips.empty() ? "No clip has an error."
                               : "Our side's clips with the most errors, as they were scored: <del>the reference</del> "
                                 "above, and <ins>the transcript</ins> below.",
                 out);
}

}  // namespace

std::string format_page(const Json& report) {
  const Summary summary = summarize(report);
  std::string findings = paragraphs(summary.findings);
  if (!summary.gate.empty()) findings += html_table(summary.gate);
  findings += paragraphs(summary.remarks, "dim");
  if (report.contains("error")) findings += paragraphs(std::array{"Unfinished: " + report["error"].get<std::string>()});

  std::string body = paragraphs(std::span(summary.heading).subspan(1), "dim");
  body += columns(section("Figures", "", html_table(summary.sides)) +
                  (findings.empty() ? "" : section("Findings", "", findings)));
  if (report.contains("ablation")) body += ablation(report["ablation"], summary.ablation);
  body += sweeps(report) + worst_clips(report["worst_clips"]);
  return html_document(summary.heading.front(), body);
}

}  // namespace ws
