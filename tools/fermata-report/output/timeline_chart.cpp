// Draws the heap, the waits and the share of time paused, one above the other on one time axis.
#include <fmt/core.h>

#include <algorithm>

#include "output/charts.hpp"
#include "output/collector_tables.hpp"
#include "output/svg.hpp"
#include "text/encoding.hpp"

namespace fermata::report {
namespace {

using namespace svg;
using Slice = Timeline::Slice;

// A wide drawing would shrink its labels past reading on a phone.
constexpr int phone_width = 350;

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

bool has_time_axis(const Summary& summary) {
  return summary.time_covered() != unknown || summary.timeline.last_time().is_known();
}
bool has_heap(const Summary& summary) { return summary.collector.peak.after != unknown; }

class TimelineChart {
 public:
  TimelineChart(const Summary& summary, Nanos tallest, int width)
      : summary_(summary),
        timeline_(summary.timeline),
        slices_(timeline_.slices()),
        width_(width),
        right_(width - right_margin),
        span_(std::ssize(slices_) * timeline_.slice_width()),
        tallest_(tallest) {}

  std::string draw(std::string_view style, std::string_view title) {
    if (has_heap(summary_)) draw_heap();
    if (tallest_ != unknown) draw_waits();
    if (summary_.knows_elapsed()) draw_share();
    for (size_t index = 0; index < slices_.size(); ++index)
      if (slices_[index].restarts)
        shapes_ += line("restart", x_of_slice(index), top, x_of_slice(index), base_);
    if (has_time_axis(summary_)) draw_time_axis();
    return drawing(style, title, width_, base_ + 24, shapes_);
  }

 private:
  void begin_panel(std::string_view name, double height) {
    base_ += base_ == 0 ? 22 : 34;
    shapes_ += fmt::format(R"(<text class="panel" x="{}" y="{}">{}</text>)", left, base_ - 8, name);
    base_ += height;
    height_ = height;
  }

  double height_of(int64_t value) const { return std::min(1.0, ratio(value, ceiling_)) * height_; }
  double x_of(Nanos position) const { return left + std::max(0.0, ratio(position, span_)) * (right_ - left); }
  double x_of_slice(size_t index) const { return x_of(static_cast<Nanos>(index) * timeline_.slice_width()); }

  void draw_heap() {
    begin_panel("Heap", 130);
    const Bytes largest = std::max({summary_.collector.peak.capacity, summary_.collector.peak.before,
                                    summary_.collector.peak.after, megabyte});
    Bytes step = 1;
    while (5 * step < largest) step *= 2;
    ceiling_ = (largest + step - 1) / step * step;
    for (Bytes value = 0; value <= ceiling_; value += step)
      shapes_ += level(base_ - height_of(value), right_,
                       value == 0 ? "0" : tick_label(format_size(static_cast<double>(value))));
    std::string used, capacity, live;
    const auto close_run = [&] {
      shapes_ += fmt::format(
          R"(<polyline class="capacity" points="{}"/><polyline class="used" points="{}"/>)", capacity, used);
      used = capacity = "";
    };
    for (size_t index = 0; index < slices_.size(); ++index) {
      const Slice& slice = slices_[index];
      if (slice.restarts) close_run();
      if (slice.heap.after == unknown) continue;
      const double x = x_of_slice(index);
      const auto point = [&](Bytes size) {
        return fmt::format("{:.1f},{:.1f} ", x, base_ - height_of(size));
      };
      used += point(slice.heap.before) + point(slice.heap.after);
      if (slice.heap.capacity != unknown) capacity += point(slice.heap.capacity);
      if (slice.live != unknown) live += fmt::format("M{}h0", point(slice.live));
    }
    close_run();
    shapes_ += fmt::format(R"(<path class="live" d="{}"/>)", live);
  }

  void draw_waits() {
    begin_panel("Waits", has_heap(summary_) ? 120 : 190);
    const Nanos step = round_step(tallest_, 4);
    ceiling_ = (tallest_ / step + 1) * step;
    for (Nanos value = 0; value <= ceiling_; value += step)
      shapes_ += level(base_ - height_of(value), right_, tick_label(format_duration(value)));
    const bool is_sparse =
        summary_.count() + summary_.collector.all_stalls().count() < 120 && width_ > phone_width;
    bar_width_ = std::clamp(x_of_slice(1) - left - 0.3, is_sparse ? 3.0 : 1.0, 12.0);
    for (size_t index = 0; index < slices_.size(); ++index)
      if (slices_[index].stall_count > 0) draw_stall(slices_[index], x_of_slice(index));
    for (size_t index = 0; index < slices_.size(); ++index)
      if (slices_[index].count > 0) draw_stop(slices_[index], x_of_slice(index));
  }

  // Nothing can be pointed at on a phone.
  void add_group(const std::string& tooltip, const std::string& bars) {
    shapes_ += width_ == phone_width ? bars : "<g><title>" + tooltip + "</title>" + bars + "</g>\n";
  }

  void draw_stall(const Slice& slice, double x) {
    const Stall& stall = slice.longest_stall;
    const std::string tooltip = fmt::format("{}: {} {}", stall_names[static_cast<size_t>(stall.kind)],
                                            format_duration(stall.duration), format_time(stall.time));
    add_group(
        slice.stall_count > 1 ? tooltip + "\nThe longest of " + format_count(slice.stall_count) : tooltip,
        bar("stall", x, base_, bar_width_, std::max(1.0, height_of(stall.duration))));
  }

  std::string tooltip(const Slice& slice) const {
    const Stop& stop = slice.longest.stop;
    std::string text = fmt::format("{}: {} at {}", escape_html(summary_.log.operations[stop.operation]),
                                   format_duration(stop.total), time_of(slice.longest));
    for (size_t phase = 0; phase < phase_count; ++phase)
      if (stop.phases[phase] != unknown)
        text += fmt::format("\n{} {}", phase_names[phase], format_duration(stop.phases[phase]));
    if (stop.culprit != no_culprit)
      text += "\nLate: " + escape_html(summary_.log.culprits[stop.culprit].thread);
    if (slice.count > 1) text += "\nThe longest of " + format_count(slice.count, "stop");
    return text;
  }

  void draw_stop(const Slice& slice, double x) {
    const Stop& stop = slice.longest.stop;
    std::string bars =
        width_ == phone_width || slice.stall_count > 0 ? "" : bar("target", x, base_, bar_width_, height_);
    // A long pause is as wide as it lasted. Even the shortest gets a pixel, which its phases share.
    const double begin = std::min(x, x_of(stop.moment.at - stop.total - timeline_.origin()) + bar_width_);
    const double width = x + bar_width_ - begin, height = std::max(1.0, height_of(stop.total));
    double drawn = 0;
    for (size_t phase = 0; phase < phase_count; ++phase) {
      const double part =
          std::clamp(ratio(stop.phases[phase], stop.total) * height, 0.0, std::max(0.0, height - drawn));
      bars += bar(phase_classes[phase], begin, base_ - drawn, width, part);
      drawn += part;
    }
    add_group(tooltip(slice), bars + bar(stop.form == Form::collector_pause ? "work" : "whole", begin,
                                         base_ - drawn, width, height - drawn));
  }

  // Slices are taken several at a time, or every pause would make a spike.
  void draw_share() {
    constexpr double overlap = 0.2;  // Or rounding would leave gaps.
    begin_panel("Share of the time paused", 34);
    const size_t group =
        std::clamp<size_t>(2 * slices_.size() / static_cast<size_t>(summary_.count()), 4, 16);
    std::vector<double> shares((slices_.size() + group - 1) / group);
    for (size_t index = 0; index < slices_.size(); ++index)
      shares[index / group] += ratio(slices_[index].paused, timeline_.slice_width()) /
                               static_cast<double>(std::min(group, slices_.size() - index / group * group));
    const double highest = std::clamp(*std::ranges::max_element(shares), 1e-9, 1.0);
    shapes_ += level(base_ - height_, right_, escape_html(format_percent(highest > 0.9995 ? 1 : highest))) +
               level(base_, right_, "0");
    for (size_t index = 0; index < shares.size(); ++index) {
      const double x = x_of_slice(index * group);
      shapes_ +=
          bar("share", x, base_, x_of_slice(std::min((index + 1) * group, slices_.size())) - x + overlap,
              std::min(1.0, shares[index] / highest) * height_);
    }
  }

  // In the log's own clock where there is one run, and from its beginning otherwise.
  void draw_time_axis() {
    const Nanos step = round_step(span_, width_ / 90);
    const Timestamp& last = timeline_.last_time();
    const bool by_wall = timeline_.runs() == 1 && last.wall != unknown && step >= second &&
                         last.wall_origin != WallOrigin::syslog;
    const bool by_uptime = timeline_.runs() == 1 && last.uptime != unknown;
    // The axis is the uptime already, if there is one.
    const Nanos last_at = by_uptime ? last.uptime : timeline_.last_at();
    const Nanos start = by_wall     ? last.wall + last.zone_minutes * minute - last_at + timeline_.origin()
                        : by_uptime ? timeline_.origin()
                                    : 0;
    const Nanos origin = std::clamp<Nanos>(start, -span_, INT64_MAX / 3);
    for (Nanos time = (std::max<Nanos>(origin, 0) + step - 1) / step * step; time - origin <= span_;
         time += step) {
      std::string text = tick_label(format_duration(time));
      if (by_wall) {
        const std::string date = format_wall_clock({.wall = time});
        text = time % day == 0 ? date.substr(0, 10) : date.substr(11, step < minute ? 8 : 5);
      } else if (origin > 10 * step) {
        text = format_uptime(time);
      }
      const double x = x_of(time - origin);
      shapes_ += line("grid", x, base_, x, base_ + 4) + label(x, base_ + 18, "middle", text);
    }
  }

  const Summary& summary_;
  const Timeline& timeline_;
  const std::vector<Slice>& slices_;
  int width_;
  double right_;
  Nanos span_;
  Nanos tallest_;
  double bar_width_ = 1;
  // Of the panel being drawn.
  double base_ = 0, height_ = 0;
  int64_t ceiling_ = 1;
  std::string shapes_;
};

std::vector<LegendKey> legend_of(const Summary& summary) {
  std::vector<LegendKey> legend;
  if (has_heap(summary)) legend = {{"Used", "used"}, {"Capacity", "capacity"}};
  if (std::ranges::any_of(summary.timeline.slices(),
                          [](const Slice& slice) { return slice.live != unknown; }))
    legend.push_back({"Live", "live"});
  for (size_t phase = 0; phase < phase_count; ++phase)
    if (summary.all.phases[phase].count() > 0) legend.push_back({phase_names[phase], phase_classes[phase]});
  const int64_t pauses = summary.count(Form::collector_pause);
  if (pauses > 0 && summary.all.phases[operating].count() == 0) legend.push_back({"Pause", "work"});
  if (summary.all.phases[reaching].count() < summary.count() - pauses)
    legend.push_back({"Phase not logged", "whole"});
  if (summary.collector.all_stalls().count() > 0) legend.push_back({"Stall", "stall"});
  return legend;
}

}  // namespace

Nanos longest_wait(const Summary& summary) {
  return std::max(summary.all.total.max(), summary.collector.all_stalls().max());
}

std::string timeline_chart(const Summary& summary, Nanos tallest, int width) {
  std::string caption = "The log does not say when these happened, so they are drawn in order.";
  if (has_time_axis(summary))
    caption =
        fmt::format("Each bar is the longest wait in {}.{}", format_duration(summary.timeline.slice_width()),
                    summary.timeline.runs() > 1 ? " Dashed upright lines are restarts." : "");
  return figure(
      "Timeline", legend_of(summary),
      TimelineChart(summary, tallest, width).draw("wide", "Timeline") +
          TimelineChart(summary, tallest, phone_width).draw("narrow", "Timeline, for a small screen"),
      caption);
}

}  // namespace fermata::report
