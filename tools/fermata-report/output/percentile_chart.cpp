// Draws how long the waits took, from the shortest to the longest.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "output/charts.hpp"
#include "output/svg.hpp"
#include "output/tables.hpp"

namespace fermata::report {
namespace {

using namespace svg;

struct Series {
  LegendKey key;
  Distribution times;
};

std::vector<Series> percentile_series(std::span<const Summary> logs) {
  std::vector<Series> series;
  if (logs.size() == 2) {
    series = {{{"Before", "before"}, logs[0].all.total}, {{"After", "after"}, logs[1].all.total}};
  } else {
    series = {{{"Pause", "whole"}, logs[0].all.total}, {{"Stall", "stall"}, logs[0].collector.all_stalls()}};
    for (const Phase phase : {reaching, operating, leaving})
      series.push_back({{phase_names[phase], phase_classes[phase]}, logs[0].all.phases[phase]});
  }
  std::erase_if(series, [](const Series& each) { return each.times.count() == 0; });
  return series;
}

}  // namespace

// Both axes are logarithmic: across in nines, so that the tail has room, and up in powers of ten.
std::string percentile_chart(std::span<const Summary> logs, int width) {
  constexpr double base = 330;
  constexpr int points = 200;
  const double right = width - right_margin;
  const std::vector<Series> all_series = percentile_series(logs);
  if (all_series.empty()) return "<h2>Percentiles</h2><p>This log has no pauses or stalls.</p>";
  const auto decade_of = [](Nanos value) {
    return std::log10(static_cast<double>(std::max(value, microsecond)));
  };
  double lowest = 18;
  double highest = 0;
  int nines = 2;
  for (const Series& series : all_series) {
    lowest = std::min(lowest, std::floor(decade_of(series.times.percentile(0.01))));
    highest = std::max(highest, std::floor(decade_of(series.times.max())) + 1);
    nines = std::max(nines, static_cast<int>(std::ceil(std::log10(series.times.count()))));
  }
  const auto y_of = [&](double decade) {
    return base - std::max(0.0, decade - lowest) / (highest - lowest) * (base - top);
  };
  const auto x_of = [&](double depth) { return left + depth / nines * (right - left); };

  std::string shapes;
  std::vector<LegendKey> legend;
  for (int decade = static_cast<int>(lowest); decade <= highest; ++decade)
    shapes += level(y_of(decade), right, tick_label(format_duration(std::llround(std::pow(10, decade)))));
  for (int depth = 0; depth <= nines; ++depth) {
    shapes += line("grid", x_of(depth), top, x_of(depth), base + 4);
    if (depth != nines && (nines <= 5 || depth % 2 == 0))
      shapes += label(x_of(depth), base + 18, "middle",
                      fmt::format("{:.{}f}%", 100 - 100 * std::pow(10, -depth), std::max(0, depth - 2)));
  }
  shapes += label(right, base + 18, "middle", "max");
  for (const Series& series : all_series) {
    shapes += fmt::format(R"(<polyline class="{}" points=")", series.key.style);
    // Joining the places where the value changes gives a curve, where every point would give stairs.
    Nanos previous = unknown;
    for (int point = 0; point <= points; ++point) {
      const double depth = static_cast<double>(nines) * point / points;
      const Nanos value = series.times.percentile(point == points ? 1 : 1 - std::pow(10, -depth));
      if (std::exchange(previous, value) != value || point == points)
        shapes += fmt::format("{:.1f},{:.1f} ", x_of(depth), y_of(decade_of(value)));
    }
    legend.push_back(series.key);
    shapes += "\"/>\n";
  }
  return figure("Percentiles", legend, drawing("curves", "Percentiles", width, base + 24, shapes),
                "The share of the waits that took no longer than each time.");
}

}  // namespace fermata::report
