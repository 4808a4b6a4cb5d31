// Whatever a collection leaves is at least the live set. So memory is stuck, as far as the log shows, up to
// the *floor*: the least level from then on. A leak is a floor that climbs throughout the run.
#include "analysis/live_set.hpp"

#include <algorithm>
#include <span>

namespace fermata::report {
namespace {

constexpr size_t max_levels = 2048;

using Levels = std::span<const Level>;

Levels until(Levels levels, Nanos at) {
  while (!levels.empty() && levels.back().at > at) levels = levels.first(levels.size() - 1);
  return levels;
}

std::optional<Level> least_from(Levels levels, Nanos at) {
  std::optional<Level> least;
  for (const Level& level : levels)
    if (level.at >= at && (!least || level.bytes <= least->bytes)) least = level;
  return least;
}

std::vector<Level> floor_of(Levels levels) {
  std::vector<Level> floor(levels.begin(), levels.end());
  for (size_t index = floor.size() - 1; index > 0; --index)
    floor[index - 1].bytes = std::min(floor[index - 1].bytes, floor[index].bytes);
  return floor;
}

// The most that a level was undercut later.
Bytes largest_fall(Levels levels) {
  Bytes peak = 0, fall = 0;
  for (const Level& level : levels) {
    peak = std::max(peak, level.bytes);
    fall = std::max(fall, peak - level.bytes);
  }
  return fall;
}

// Whether the floor climbs step by step until late, unlike a program that loads its data and then runs.
template <typename Axis>
bool climbs_steadily(Levels floor, Axis axis, double lateness) {
  const auto where = [&](double share) {
    const double height = static_cast<double>(floor.front().bytes) +
                          share * static_cast<double>(floor.back().bytes - floor.front().bytes);
    const Level& level = *std::ranges::find_if(
        floor, [&](const Level& each) { return static_cast<double>(each.bytes) >= height; });
    return static_cast<double>(level.*axis - floor.front().*axis) /
           std::max(1.0, static_cast<double>(floor.back().*axis - floor.front().*axis));
  };
  int steps = 0;
  for (size_t index = 1; index < floor.size(); ++index) {
    const double share =
        ratio(floor[index].bytes - floor.front().bytes, floor.back().bytes - floor.front().bytes);
    steps += floor[index].bytes > floor[index - 1].bytes && share > 0.15 && share < 0.9;
  }
  return steps >= 2 && where(0.9) - where(0.3) >= 0.15 && where(0.9) >= lateness;
}

// The last full collections left the same, though the program did real work between them.
bool has_levelled_off(Levels exact, Bytes capacity) {
  constexpr size_t count = 4;
  if (exact.size() < count) return false;
  for (size_t index = exact.size() - count + 1; index-- > 0;) {
    if (exact.back().bytes - exact[index].bytes > capacity / 100) return false;
    if (exact.back().allocated - exact[index].allocated > 0.15 * static_cast<double>(capacity)) return true;
  }
  return false;
}

// Over the run's later half the floor has crept up only a little, and by hardly more than the levels waver.
// That is what a program shows that has loaded its data, under a collector that leaves some garbage.
bool only_wavers(Levels floor, Levels levels) {
  const Nanos quarter = (floor.back().at - floor.front().at) / 4;
  const Bytes late_rise = floor.back().bytes - least_from(floor, floor.front().at + 2 * quarter)->bytes;
  return 4 * late_rise < floor.back().bytes - floor.front().bytes &&
         late_rise <= 2 * largest_fall(levels.subspan(until(levels, floor.front().at + quarter).size()));
}

// The last level, unless a nearly full heap was emptied as the log ended: a program that ends lets go of
// all that it has leaked, and need not have met an OutOfMemoryError.
Level last_while_running(Levels levels, Bytes capacity) {
  const Nanos ending = levels.back().at - (levels.back().at - levels.front().at) / 10;
  for (size_t index = levels.size() - 1; index >= 3 && levels[index].at >= ending; --index) {
    const Level& before = levels[index - 1];
    if (ratio(before.bytes, capacity) >= 0.7 && ratio(levels.back().bytes, before.bytes) < 0.3) return before;
  }
  return levels.back();
}

// By least squares.
std::optional<double> growth_per_second(Levels levels) {
  if (levels.size() < 3) return std::nullopt;
  const auto seconds = [&](const Level& level) {
    return static_cast<double>(level.at - levels.front().at) / second;
  };
  double mean = 0, spread = 0, together = 0;
  for (const Level& level : levels) mean += seconds(level) / static_cast<double>(levels.size());
  for (const Level& level : levels) {
    spread += (seconds(level) - mean) * (seconds(level) - mean);
    together += (seconds(level) - mean) * static_cast<double>(level.bytes - levels.front().bytes);
  }
  return spread > 0 ? std::optional(together / spread) : std::nullopt;
}

bool is_large_rise(const LiveTrend& trend, Bytes capacity) {
  const Bytes rise = trend.last.bytes - trend.first.bytes;
  const double share = ratio(rise, capacity), fullness = ratio(trend.last.bytes, capacity);
  // Every program fills its heap for a while as it starts.
  if (!trend.is_confirmed)
    return share >= 0.3 && fullness >= 0.5 && trend.last.at - trend.first.at >= second / 2;
  const bool is_slow_leak =
      trend.last.at - trend.first.at >= 30 * minute && share >= 0.1 && 2 * rise >= trend.first.bytes;
  const bool is_in_huge_heap = rise >= 256 * megabyte && rise >= 4 * trend.first.bytes && share >= 0.05;
  return (share >= 0.2 && fullness >= 0.4) || (share >= 0.1 && trend.is_exhausted) || is_slow_leak ||
         is_in_huge_heap;
}

}  // namespace

void LiveSet::Series::amend(const Level& level) {
  if (level.bytes <= levels_.back().bytes) levels_.back() = level;
}

void LiveSet::Series::add(const Level& level) {
  if (left_in_stride_-- > 0) return amend(level);
  if (levels_.size() == max_levels) {
    for (size_t index = 0; index < max_levels / 2; ++index)
      levels_[index] =
          levels_[2 * index + (levels_[2 * index + 1].bytes <= levels_[2 * index].bytes ? 1 : 0)];
    levels_.resize(max_levels / 2);
    stride_ *= 2;
  }
  levels_.push_back(level);
  left_in_stride_ = stride_ - 1;
}

void LiveSet::add(const Level& level, Depth depth, bool amends) {
  last_ = level;
  all_.add(level);
  if (depth == Depth::exact) exact_.add(level);
  if (depth == Depth::young) return;
  if (amends && !deep_.levels().empty())
    deep_.amend(level);
  else
    deep_.add(level);
}

void LiveSet::note_exhaustion() {
  if (!all_.levels().empty()) exhausted_ = last_;
}

std::optional<LiveTrend> LiveSet::judge(Bytes capacity) const {
  const Levels all = all_.levels(), deep = deep_.levels(), exact = exact_.levels();
  if (all.empty()) return std::nullopt;
  const Nanos begin = all.front().at, span = last_.at - begin;
  const bool has_late_exact = !exact.empty() && exact.back().at >= begin + span / 3 * 2;
  const bool has_late_deep = !deep.empty() && deep.back().at >= begin + span / 2;

  LiveTrend trend;
  trend.is_exhausted = exhausted_.has_value();
  trend.is_confirmed = has_late_deep || trend.is_exhausted;
  trend.is_floor_exact = has_late_exact;
  trend.depth = !has_late_deep                                        ? Depth::young
                : has_late_exact && exact.back().at >= deep.back().at ? Depth::exact
                                                                      : Depth::cycle;
  trend.live = (has_late_deep ? deep : all).back().bytes;
  const Levels deepest = has_late_exact ? exact : has_late_deep ? deep : all;
  if (has_late_deep) trend.late_floor = least_from(has_late_exact ? exact : deep, begin + span / 2);

  // Levels after the last deep collection prove nothing. Nor do those after the program gave up.
  Level last = has_late_deep ? last_while_running(deepest, capacity) : deepest.back();
  if (exhausted_ && (exhausted_->at > last.at || ratio(last.bytes, exhausted_->bytes) < 0.7))
    last = *exhausted_;
  const Nanos end = last.at;
  if (has_late_deep)
    trend.growth_per_second =
        growth_per_second(until(has_late_exact && exact.size() >= 3 ? exact : deep, end));
  // Thinning may have taken the last level out of `all`.
  std::vector<Level> judged(all.begin(), all.begin() + std::ssize(until(all, end - 1)));
  judged.push_back(last);
  std::vector<Level> floor = floor_of(judged);
  // The log may end halfway through a cycle, so the last one only bounds those before it.
  if (!has_late_exact && has_late_deep && !exhausted_ && deep.size() >= 4)
    floor.resize(std::max<size_t>(1, until(floor, deep[deep.size() - 2].at).size()));
  trend.first = *least_from(judged, INT64_MIN);
  trend.last = floor.back();
  const Bytes rise = trend.last.bytes - trend.first.bytes;
  const Bytes fall = largest_fall(until(!trend.is_confirmed                   ? all
                                        : exact.size() >= 3 && has_late_exact ? exact
                                                                              : deep,
                                        end));
  if (!is_large_rise(trend, capacity) || ratio(fall, rise) > (trend.is_confirmed ? 0.5 : 0.3) ||
      floor.size() < (trend.is_confirmed ? 3U : 5U))
    return trend;

  // However long the JVM struggled on afterwards, the heap filled up during the log.
  trend.keeps_growing = trend.is_exhausted && 2 * trend.first.bytes <= trend.last.bytes;
  const double lateness = trend.is_confirmed ? 0.6 : 0.75;
  const bool is_flat = has_levelled_off(until(exact, end), capacity);
  // A leak that has filled the heap can climb no further. It slows the program too, so allocation is then a
  // better measure of progress than time.
  const bool is_at_ceiling = trend.is_exhausted || ratio(trend.last.bytes, capacity) >= 0.85;
  if (!is_at_ceiling && trend.is_confirmed && only_wavers(floor, until(deepest, end))) return trend;
  trend.keeps_growing |=
      climbs_steadily(floor, &Level::at, is_at_ceiling && !is_flat ? 0.35 : lateness) ||
      (!is_flat && trend.is_confirmed && climbs_steadily(floor, &Level::allocated, lateness));
  return trend;
}

}  // namespace fermata::report
