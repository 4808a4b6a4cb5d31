// HotSpot logs a pause before its stop's line, Fermata after it, and a table's rows come in batches.
#include "log/pause_joiner.hpp"

#include <algorithm>

#include "model/operations.hpp"

namespace fermata::report {
namespace {

// A table comes every 300 stops.
constexpr size_t max_held = 512;
// A cut through a log parts a few pauses from their stops. This many mean that no stops were logged.
constexpr size_t long_stretch = 8;
// Times are rounded, and JDK 8 stamps a pause before it starts the pause's timer.
constexpr Nanos clock_slack = 5 * millisecond;
constexpr Nanos duration_slack = 100 * microsecond;

bool are_timed(const Stop& one, const Stop& other) { return one.time.is_exact() && other.time.is_exact(); }

}  // namespace

Stop& PauseJoiner::add_pause() {
  if (held_.size() == max_held + long_stretch) release(max_held, nullptr);
  static constexpr Stop blank{.time{}, .moment{}, .place{}, .form = Form::collector_pause};
  return held_.emplace_back(blank);
}

uint16_t PauseJoiner::take_pauses_within(const Stop& stop) {
  if (is_table(stop.form)) {
    take_pauses_of_row(stop);
    return unnamed_operation;
  }
  is_recorded_ = stop.form == Form::recorded;
  uint16_t operation = unnamed_operation;
  Nanos longest = unknown;
  for (Nanos room = stop.total + duration_slack; !held_.empty(); held_.pop_back()) {
    const Stop& pause = held_.back();
    // A stop's line may be written late, but not by much.
    const Nanos slack = is_recorded_ ? 0 : clock_slack + stop.total;
    const bool ended_earlier =
        are_timed(pause, stop) && pause.moment.at < stop.moment.at - stop.total - slack;
    if (pause.total > room || pause.moment.run != stop.moment.run || ended_earlier) break;
    room -= pause.total;
    if (pause.total > longest) operation = pause.operation;
    longest = std::max(longest, pause.total);
  }
  if (!held_.empty()) release(held_.size(), &stop);
  recent_stops_[stops_seen_++ % recent_stops_.size()] = {stop.total, stop.moment};
  run_of_last_stop_ = stop.moment.run;
  return operation;
}

void PauseJoiner::take_pauses_of_row(const Stop& row) {
  if (held_.empty() || !is_collection(log_.operations[row.operation])) return;
  if (!are_timed(held_.front(), row) || held_.front().time.uptime == unknown) {
    held_.erase(held_.begin());
    return;
  }
  const Nanos slack = clock_slack + uptime_error_of_table(row.time.uptime);
  std::erase_if(held_, [&](const Stop& pause) {
    return pause.time.uptime >= row.uptime_at_end() - row.total - slack &&
           pause.time.uptime <= row.uptime_at_end() + slack;
  });
}

bool PauseJoiner::is_in_earlier_stop(const Stop& pause) const {
  return !is_recorded_ && std::ranges::any_of(recent_stops_, [&](const Recent& stop) {
    return stop.total != unknown && pause.total <= stop.total + duration_slack &&
           stop.moment.run == pause.moment.run && pause.moment.at <= stop.moment.at + second;
  });
}

void PauseJoiner::release(size_t count, const Stop* next_stop) {
  for (size_t index = 0; index < count && !log_.is_unaligned; ++index) {
    const Stop& pause = held_[index];
    if (index < long_stretch && is_in_earlier_stop(pause)) continue;
    const bool run_has_stops = pause.moment.run == run_of_last_stop_ ||
                               (next_stop != nullptr && pause.moment.run == next_stop->moment.run);
    // A recording has stops only above a threshold.
    if (!run_has_stops || count >= long_stretch || is_recorded_) {
      merger_.add_pause(pause);
      continue;
    }
    if (jvm_.stray_pauses++ == 0 || pause.total > jvm_.longest_stray_pause.total)
      jvm_.longest_stray_pause = pause;
  }
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
}

}  // namespace fermata::report
