// A small SVG chart. Colours come from the page's style sheet, by class.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace podium::report {

struct Point {
  double x = 0;
  double y = 0;
  std::string label;  // shown on hover
};

struct Trace {
  std::string css_class;
  std::vector<Point> points;
  bool is_line = false;
};

struct Axis {
  std::string title;
  bool logarithmic = true;
  std::function<std::string(double)> tick;
};

// Empty where there is no point to draw.
std::string plot_svg(const std::vector<Trace>& traces, const Axis& x, const Axis& y);

}  // namespace podium::report
