#include "report/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "report/escape.h"

namespace podium::report {
namespace {

constexpr double kWidth = 420;
constexpr double kHeight = 280;
constexpr double kLeft = 74;
constexpr double kRight = kWidth - 14;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 44;

// Maps values to pixels, with a margin at each end.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<double>& values, double from, double to)
      : log_(axis.logarithmic), from_(from), to_(to) {
    const auto [least, most] = std::ranges::minmax(values);
    const double margin = std::max(0.08 * (warp(most) - warp(least)), log_ ? 0.2 : 1.0);
    low_ = warp(least) - margin;
    high_ = warp(most) + margin;
  }

  double operator()(double value) const {
    return std::lerp(from_, to_, (warp(value) - low_) / (high_ - low_));
  }

  [[nodiscard]] std::vector<double> ticks() const {
    if (!log_) return {std::lerp(low_, high_, 0.2), std::lerp(low_, high_, 0.8)};
    std::vector<double> ticks;
    const int step = 1 + static_cast<int>((high_ - low_) / 6);
    for (int decade = static_cast<int>(std::floor(low_)); decade <= high_; decade += step) {
      for (const double digit : {1, 2, 5}) {
        const double value = digit * std::pow(10, decade);
        if ((digit == 1 || high_ - low_ < 2.2) && warp(value) >= low_ && warp(value) <= high_)
          ticks.push_back(value);
      }
    }
    return ticks;
  }

 private:
  [[nodiscard]] double warp(double value) const { return log_ ? std::log10(value) : value; }

  bool log_;
  double from_;
  double to_;
  double low_ = 0;
  double high_ = 0;
};

std::string pixel(double x, double y) { return fmt::format("{:.1f},{:.1f}", x, y); }

}  // namespace

std::string plot_svg(const std::vector<Trace>& traces, const Axis& x, const Axis& y) {
  const auto drawable = [](const Point& p) {
    return p.x > 0 && p.y > 0 && std::isfinite(p.x) && std::isfinite(p.y);
  };
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Trace& trace : traces) {
    for (const Point& point : trace.points) {
      if (!drawable(point)) continue;
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  if (xs.empty()) return "";
  const Scale across(x, xs, kLeft, kRight);
  const Scale up(y, ys, kBottom, kTop);

  std::string svg =
      fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} against {}">)", kWidth,
                  kHeight, escape_xml(y.title), escape_xml(x.title));
  for (const double tick : across.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
        across(tick), kTop, kBottom, kBottom + 16, escape_xml(x.tick(tick)));
  }
  for (const double tick : up.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{1} {0:.1f}H{2}"/><text x="{3}" y="{0:.1f}" dy="4" text-anchor="end">{4}</text>)",
        up(tick), kLeft, kRight, kLeft - 6, escape_xml(y.tick(tick)));
  }
  svg += fmt::format(
      R"svg(<text x="{}" y="{}" text-anchor="middle">{}</text><text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
      (kLeft + kRight) / 2, kHeight - 6, escape_xml(x.title), (kTop + kBottom) / 2,
      escape_xml(y.title));
  for (const Trace& trace : traces) {
    std::vector<std::string> corners;
    double level = 0;
    for (const Point& p : trace.points) {
      if (!drawable(p)) continue;
      if (trace.is_line) {
        level = up(p.y);
        corners.push_back(pixel(across(p.x), level));
      } else {
        svg += fmt::format(
            R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)",
            trace.css_class, across(p.x), up(p.y), escape_xml(p.label));
      }
    }
    if (corners.empty()) continue;
    // A line of no length would not show, so it becomes a level across the chart.
    if (std::ranges::adjacent_find(corners, std::not_equal_to()) == corners.end())
      corners = {pixel(kLeft, level), pixel(kRight, level)};
    svg +=
        fmt::format(R"(<polyline class="{}" points="{}"/>)", trace.css_class, join(corners, " "));
  }
  return svg + "</svg>";
}

}  // namespace podium::report
