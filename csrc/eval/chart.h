// Charts as HTML and inline SVG, styled by page_style.h.
#pragma once

#include <string>
#include <vector>

namespace ws {

struct Line {
  std::string label;
  int colour = 0;  // 0 for our kernels, 1 for the reference ones
  bool dashed = false;
  std::vector<std::pair<double, double>> points;  // {x, y}; every line of a chart has the same x values
};

struct LineChart {
  std::string x_label;
  std::string y_label;
  bool doubling = false;  // x is on a logarithmic scale, with a tick and a mark at every point
  std::vector<Line> lines;
};

// The chart, its legend, and its numbers as a table that opens. The y axis starts at 0.
std::string draw(const LineChart& chart);

struct Bar {
  std::string label;
  double value = 0;
  std::string caption;
  int colour = 0;
};

std::string draw(const std::vector<Bar>& bars);

}  // namespace ws
