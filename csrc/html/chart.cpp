#include "csrc/html/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "csrc/html/escape.h"

namespace ws {
namespace {

// About a phone's width, so that labels stay legible when the picture is scaled to one.
constexpr double kWidth = 400;
constexpr double kHeight = 280;
constexpr double kLeft = 44;
constexpr double kRight = kWidth - 16;
constexpr double kTop = 30;
constexpr double kBottom = kHeight - 44;

// From 0 to `highest` or just past it, in at most five steps of 1, 2 or 5 times a power of ten.
std::vector<double> round_ticks(double highest) {
  if (!(highest > 0)) return {0, 1};
  const double power = std::pow(10, std::floor(std::log10(highest / 5)));
  double step = 10 * power;
  for (const double multiple : {5, 2, 1}) {
    if (5 * multiple * power >= highest) step = multiple * power;
  }
  std::vector<double> ticks = {0};
  while (ticks.back() < highest) ticks.push_back(step * static_cast<double>(ticks.size()));
  return ticks;
}

struct Axis {
  std::vector<double> ticks;
  bool logarithmic = false;
  double from = 0;  // where the first and last ticks are drawn
  double to = 0;

  double place(double value) const {
    if (ticks.size() == 1) return (from + to) / 2;
    const auto offset = [&](double x) { return logarithmic ? std::log(x / ticks.front()) : x - ticks.front(); };
    return std::lerp(from, to, offset(value) / offset(ticks.back()));
  }
};

std::string label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escape_html(text));
}

std::string grid(const LineChart& chart, const Axis& x, const Axis& y) {
  std::string out =
      label(0, 14, "start", chart.y_label) + label((kLeft + kRight) / 2, kHeight - 6, "middle", chart.x_label);
  for (const double tick : y.ticks) {
    out += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, y.place(tick), kRight);
    out += label(kLeft - 6, y.place(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  double taken = kWidth * 2;  // a label gives way to the one on its right
  for (auto tick = x.ticks.rbegin(); tick != x.ticks.rend(); ++tick) {
    if (taken - x.place(*tick) < 32) continue;
    taken = x.place(*tick);
    out += label(taken, kBottom + 18, "middle", fmt::format("{:g}", *tick));
  }
  return out;
}

std::string line_class(const Line& line) {
  return fmt::format("line c{}{}", line.colour, line.dashed ? " dashed" : "");
}

std::string curve(const Line& line, bool marks, const Axis& x, const Axis& y) {
  std::string points;
  std::string circles;
  for (const auto& [at, value] : line.points) {
    points += fmt::format("{:.1f},{:.1f} ", x.place(at), y.place(value));
    if (!marks && !line.scattered && line.points.size() > 1) continue;
    circles += fmt::format(R"(<circle class="c{}" cx="{:.1f}" cy="{:.1f}" r="3.5"/>)", line.colour, x.place(at),
                           y.place(value));
  }
  if (line.scattered) return circles;
  return fmt::format(R"(<polyline class="{}" points="{}"/>{})", line_class(line), points, circles);
}

std::string legend(const LineChart& chart) {
  std::string out = R"(<ul class="legend">)";
  for (const Line& line : chart.lines) {
    const std::string sample = line.scattered
                                   ? fmt::format(R"(<circle class="c{}" cx="20" cy="5" r="3.5"/>)", line.colour)
                                   : fmt::format(R"(<path class="{}" d="M0 5H28"/>)", line_class(line));
    out += fmt::format(R"(<li><svg width="28" height="10">{}</svg> {}</li>)", sample, escape_html(line.label));
  }
  return out + "</ul>";
}

std::string numbers(const LineChart& chart) {
  for (const Line& line : chart.lines) {
    if (!std::ranges::equal(std::views::keys(line.points), std::views::keys(chart.lines.front().points))) return "";
  }
  std::string rows = fmt::format("<tr><th>{}</th>", escape_html(chart.x_label));
  for (const Line& line : chart.lines) rows += fmt::format("<th>{}</th>", escape_html(line.label));
  for (size_t i = 0; i < chart.lines.front().points.size(); ++i) {
    rows += fmt::format("</tr>\n<tr><td>{:g}</td>", chart.lines.front().points[i].first);
    for (const Line& line : chart.lines) rows += fmt::format("<td>{:.2f}</td>", line.points.at(i).second);
  }
  return fmt::format(
      R"(<details><summary>The numbers</summary><div class="wide"><table>{}</tr></table></div></details>)", rows);
}

}  // namespace

std::string draw(const LineChart& chart) {
  std::vector<double> xs;
  for (const auto& point : chart.lines.front().points) xs.push_back(point.first);
  double widest = 0;
  double highest = 0;
  for (const Line& line : chart.lines) {
    for (const auto& [at, value] : line.points) {
      widest = std::max(widest, at);
      highest = std::max(highest, value);
    }
  }
  const Axis x{chart.doubling ? xs : round_ticks(widest), chart.doubling, kLeft, kRight};
  const Axis y{round_ticks(highest), false, kBottom, kTop};
  std::string picture = grid(chart, x, y);
  for (const Line& line : chart.lines) picture += "\n" + curve(line, chart.doubling, x, y);
  return fmt::format(R"(<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>{}{})", kWidth,
                     kHeight, escape_html(chart.y_label + " against " + chart.x_label), picture, legend(chart),
                     numbers(chart));
}

std::string draw(const std::vector<Bar>& bars) {
  const double highest = std::ranges::max(bars, {}, &Bar::value).value;
  std::string out = R"(<div class="bars">)";
  for (const Bar& bar : bars) {
    out += fmt::format(R"(<div>{}</div><div><div class="bar c{}" style="width:{:.1f}%"></div></div><div>{}</div>)",
                       escape_html(bar.label), bar.colour, 100 * bar.value / highest, escape_html(bar.caption));
  }
  return out + "</div>";
}

}  // namespace ws
