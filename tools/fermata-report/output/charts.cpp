// Draws the timeline and the percentile plot. Colours come from the classes in page.css.
#include "output/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/tables.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

constexpr std::array<std::string_view, phase_count> phase_classes = {"reach", "cleanup", "work", "leave"};
constexpr double left = 58;
constexpr double right_margin = 24;
constexpr double top = 10;

struct Series {
  std::string_view name;
  std::string_view style;
  const Distribution* times = nullptr;
};

// The smallest round duration that divides `range` into at most `most` steps.
Nanos round_step(Nanos range, int most) {
  for (Nanos power = 1; power <= second; power *= 10)
    for (const int factor : {1, 2, 5})
      if (factor * power >= range / most) return factor * power;
  for (const Nanos step : {10 * second, 20 * second, minute, 2 * minute, 5 * minute, 10 * minute, 20 * minute,
                           hour, 2 * hour, 4 * hour, 12 * hour})
    if (step >= range / most) return step;
  return (range / most / day + 1) * day;
}

// "5 ms" rather than "5.00 ms".
std::string tick_label(Nanos duration) {
  std::string label = format_duration(duration);
  if (label.find('.') == std::string::npos) return label;
  const size_t space = label.find(' ');
  size_t end = label.find_last_not_of('0', space - 1);
  if (label[end] != '.') ++end;
  return label.erase(end, space - end);
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

std::string line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

std::string bar(std::string_view style, double x, double base, double width, double height) {
  if (height < 0.05) return "";
  return fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)", style, x,
                     base - height, width, height);
}

std::string level(double y, double right, std::string_view text) {
  return line("grid", left, y, right, y) + label(left - 8, y + 4, "end", text);
}

std::string figure(std::string_view title, std::span<const Series> legend, int width, double height,
                   std::string_view drawing, std::string_view caption) {
  std::string keys;
  for (const Series& series : legend)
    keys += fmt::format(R"(<li><i class="{}"></i>{}</li>)", series.style, series.name);
  return fmt::format(R"(<figure><div class="head"><h2>{0}</h2><ul class="legend">{1}</ul></div>)"
                     R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg>)"
                     "<figcaption>{5}</figcaption></figure>\n",
                     title, keys, width, height, drawing, caption);
}

class TimelineChart {
 public:
  TimelineChart(const Summary& summary, Nanos tallest, int width)
      : summary_(summary),
        timeline_(summary.timeline),
        width_(width),
        right_(width - right_margin),
        span_(std::ssize(timeline_.slices()) * timeline_.slice_width()),
        step_(round_step(tallest, 5)),
        ceiling_((tallest / step_ + 1) * step_) {}

  std::string draw() {
    for (Nanos value = 0; value <= ceiling_; value += step_)
      svg_ += level(base - height_of(value), right_, tick_label(value));
    for (size_t index = 0; index < timeline_.slices().size(); ++index) draw_slice(index);
    std::string caption = "The log does not say when these stops happened, so they are drawn in order.";
    if (timeline_.is_to_scale()) {
      draw_share_strip();
      draw_time_axis();
      caption = fmt::format(
          "Each bar is the longest stop in {}; point at it for details. Below: the share of time paused.{}",
          format_duration(timeline_.slice_width()),
          timeline_.runs() > 1 ? " Dashed lines are restarts." : "");
    }
    std::vector<Series> legend;
    for (size_t phase = 0; phase < phase_count; ++phase)
      if (summary_.all.phases[phase].count() > 0)
        legend.push_back({phase_names[phase], phase_classes[phase]});
    if (summary_.all.phases[reaching].count() < summary_.count())
      legend.push_back({"Phase not logged", "whole"});
    return figure("Timeline", legend, width_, timeline_.is_to_scale() ? strip_base + 24 : base + 10, svg_,
                  caption);
  }

 private:
  static constexpr double base = 210;
  static constexpr double strip_base = 264;
  static constexpr double strip_height = 34;

  double height_of(Nanos pause) const { return ratio(pause, ceiling_) * (base - top); }
  double x_of(Nanos position) const { return left + ratio(position, span_) * (right_ - left); }
  double x_of_slice(size_t index) const { return x_of(static_cast<Nanos>(index) * timeline_.slice_width()); }

  std::string tooltip(const Timeline::Slice& slice) const {
    const Stop& stop = slice.longest.stop;
    std::string text = fmt::format("{}: {} at {}", escape_html(summary_.log.operations[stop.operation]),
                                   format_duration(stop.total), time_of(slice.longest));
    for (size_t phase = 0; phase < phase_count; ++phase)
      if (stop.phases[phase] != unknown)
        text += fmt::format("\n{} {}", phase_names[phase], format_duration(stop.phases[phase]));
    if (stop.culprit != no_culprit)
      text += "\nLate: " + escape_html(summary_.log.culprits[stop.culprit].thread);
    if (slice.count > 1)
      text += fmt::format("\nThe longest of {} stops, {} in all", format_count(slice.count),
                          format_duration(slice.paused));
    return text;
  }

  void draw_slice(size_t index) {
    const Timeline::Slice& slice = timeline_.slices()[index];
    if (slice.count == 0) return;
    const Stop& stop = slice.longest.stop;
    const double x = x_of_slice(index);
    const bool sparse = summary_.count() < 120;
    const double width = std::clamp(x_of_slice(1) - left - 0.3, sparse ? 4.0 : 1.0, 12.0);
    if (slice.restarts) svg_ += line("restart", x, top, x, base);
    svg_ += "<g><title>" + tooltip(slice) + "</title>" + bar("target", x, base, width, base - top);
    // Even the shortest stop gets a pixel, which its phases share.
    const double height = std::max(1.0, height_of(stop.total));
    double drawn = 0;
    for (size_t phase = 0; phase < phase_count; ++phase) {
      const double part =
          std::clamp(ratio(stop.phases[phase], stop.total) * height, 0.0, std::max(0.0, height - drawn));
      svg_ += bar(phase_classes[phase], x, base - drawn, width, part);
      drawn += part;
    }
    svg_ += bar("whole", x, base - drawn, width, height - drawn) + "</g>\n";
  }

  // Slices are taken several at a time, since one may be shorter than the pause that ends in it.
  void draw_share_strip() {
    const auto& slices = timeline_.slices();
    const auto slices_per_pause = static_cast<size_t>(4 * summary_.all.total.p99() / timeline_.slice_width());
    const size_t group =
        std::max({size_t{4}, slices_per_pause, 2 * slices.size() / static_cast<size_t>(summary_.count())});
    std::vector<double> shares((slices.size() + group - 1) / group);
    for (size_t index = 0; index < slices.size(); ++index)
      shares[index / group] += ratio(slices[index].paused, timeline_.slice_width()) /
                               static_cast<double>(std::min(group, slices.size() - index / group * group));
    const double highest = std::clamp(*std::max_element(shares.begin(), shares.end()), 1e-9, 1.0);
    svg_ += level(strip_base - strip_height, right_, escape_html(format_percent(highest))) +
            level(strip_base, right_, "0");
    for (size_t index = 0; index < shares.size(); ++index) {
      const double x = x_of_slice(index * group);
      svg_ += bar("share", x, strip_base, x_of_slice(std::min((index + 1) * group, slices.size())) - x,
                  std::min(1.0, shares[index] / highest) * strip_height);
    }
  }

  // In the log's own clock where there is one run, and from its beginning otherwise.
  void draw_time_axis() {
    const Nanos step = round_step(span_, width_ / 90);
    const Timestamp& last = timeline_.last_time();
    const bool by_wall = timeline_.runs() == 1 && last.wall != unknown && step >= second;
    const bool by_uptime = timeline_.runs() == 1 && last.uptime != unknown;
    const Nanos end = by_wall ? last.wall + last.zone_minutes * minute : by_uptime ? last.uptime : 0;
    const Nanos origin = std::clamp<Nanos>(end - timeline_.elapsed(), 0, INT64_MAX - 2 * span_);
    for (Nanos position = (step - origin % step) % step; position <= span_; position += step) {
      std::string text = tick_label(origin + position);
      if (by_wall) {
        const std::string date = format_wall_clock({.wall = origin + position});
        text = (origin + position) % day == 0 ? date.substr(0, 10) : date.substr(11, step < minute ? 8 : 5);
      } else if (origin > 10 * step) {
        text = format_uptime(origin + position);
      }
      const double x = x_of(position);
      svg_ += line("grid", x, strip_base, x, strip_base + 4) + label(x, strip_base + 18, "middle", text);
    }
  }

  const Summary& summary_;
  const Timeline& timeline_;
  int width_;
  double right_;
  Nanos span_;
  Nanos step_;
  Nanos ceiling_;
  std::string svg_;
};

std::vector<Series> percentile_series(std::span<const Summary> logs) {
  if (logs.size() == 2)
    return {{"Before", "before", &logs[0].all.total}, {"After", "after", &logs[1].all.total}};
  std::vector<Series> series = {{"Pause", "whole", &logs[0].all.total}};
  for (const Phase phase : {reaching, operating, leaving})
    if (logs[0].all.phases[phase].count() > 0)
      series.push_back({phase_names[phase], phase_classes[phase], &logs[0].all.phases[phase]});
  return series;
}

}  // namespace

std::string timeline_chart(const Summary& summary, Nanos tallest, int width) {
  return TimelineChart(summary, tallest, width).draw();
}

// Both axes are logarithmic: across in nines, so that the tail has room, and up in powers of ten.
std::string percentile_chart(std::span<const Summary> logs, int width) {
  constexpr double base = 264;
  constexpr int points = 200;
  const double right = width - right_margin;
  const std::vector<Series> all_series = percentile_series(logs);
  const auto decade_of = [](Nanos value) {
    return std::log10(static_cast<double>(std::max(value, microsecond)));
  };
  double lowest = 18;
  double highest = 0;
  int nines = 2;
  for (const Series& series : all_series) {
    lowest = std::min(lowest, std::floor(decade_of(series.times->percentile(0.01))));
    highest = std::max(highest, std::floor(decade_of(series.times->max())) + 1);
    nines = std::max(nines, static_cast<int>(std::ceil(std::log10(series.times->count()))));
  }
  const auto y_of = [&](double decade) {
    return base - std::max(0.0, decade - lowest) / (highest - lowest) * (base - top);
  };
  const auto x_of = [&](double depth) { return left + depth / nines * (right - left); };

  std::string svg;
  for (int decade = static_cast<int>(lowest); decade <= highest; ++decade)
    svg += level(y_of(decade), right, tick_label(std::llround(std::pow(10, decade))));
  for (int depth = 0; depth <= nines; ++depth) {
    svg += line("grid", x_of(depth), top, x_of(depth), base + 4);
    if (depth != nines && (nines <= 5 || depth % 2 == 0))
      svg += label(x_of(depth), base + 18, "middle",
                   fmt::format("{:.{}f}%", 100 - 100 * std::pow(10, -depth), std::max(0, depth - 2)));
  }
  svg += label(right, base + 18, "middle", "max");
  for (const Series& series : all_series) {
    svg += fmt::format(R"(<polyline class="{}" points=")", series.style);
    for (int point = 0; point <= points; ++point) {
      const double depth = static_cast<double>(nines) * point / points;
      const Nanos value = series.times->percentile(point == points ? 1 : 1 - std::pow(10, -depth));
      svg += fmt::format("{:.1f},{:.1f} ", x_of(depth), y_of(decade_of(value)));
    }
    svg += "\"/>\n";
  }
  return figure("Percentiles", all_series, width, base + 24, svg,
                "How long the stops took, from the shortest to the longest.");
}

}  // namespace fermata::report
