// Charts as HTML and inline SVG, styled by html_document().
#pragma once

#include <string>
#include <vector>

namespace ws {

struct Line {
  std::string label;
  int colour = 0;  // 0 for what the chart is about, 1 for what it is compared with, 2 for a guide
  bool dashed = false;
  std::vector<std::pair<double, double>> points;  // {x, y}
  bool scattered = false;                         // only the points are drawn
};

struct LineChart {
  std::string x_label;
  std::string y_label;
  bool doubling = false;  // x is on a logarithmic scale, with a tick and a mark at every point
  std::vector<Line> lines;
};

// The chart and its legend. The y axis starts at 0. Lines that all have the same x values get a table that opens.
std::string draw(const LineChart& chart);

struct Bar {
  std::string label;
  double value = 0;
  std::string caption;
  int colour = 0;
};

std::string draw(const std::vector<Bar>& bars);

}  // namespace ws
