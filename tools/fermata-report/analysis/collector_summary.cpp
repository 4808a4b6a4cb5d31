// Derives rates from the sizes around each collection, and lost time from its processor time.
#include "analysis/collector_summary.hpp"

#include <algorithm>
#include <utility>

namespace fermata::report {
namespace {

// Processor times are logged in hundredths, and a busy machine takes a few time slices from anyone.
constexpr Nanos least_lost_time = 200 * millisecond;

Nanos add_lost_time(LostTime& lost, Nanos time, const Collection& collection) {
  if (time > lost.worst.max()) lost.worst_cpu = collection.cpu;
  lost.worst.add(time, collection.place, collection.time);
  ++lost.count;
  lost.total += time;
  return time;
}

}  // namespace

Distribution CollectorSummary::all_stalls() const {
  Distribution all;
  for (const StallTimes& times : stalls) all.merge(times.duration);
  return all;
}

void CollectorSummary::merge(const CollectorSummary& other) {
  by_type.resize(std::max(by_type.size(), other.by_type.size()));
  for (size_t type = 0; type < other.by_type.size(); ++type) {
    by_type[type].count += other.by_type[type].count;
    by_type[type].duration.merge(other.by_type[type].duration);
  }
  for (size_t kind = 0; kind < stall_kind_count; ++kind)
    stalls[kind].duration.merge(other.stalls[kind].duration);
  count += other.count;
  stalled = std::min(stalled, INT64_MAX / 2) + std::min(other.stalled, INT64_MAX / 2);
}

Bytes CollectorMeter::add(const Collection& collection, const CollectionType& type) {
  if (collection.moment.run != run_) end_run();
  run_ = collection.moment.run;
  if (run_begin_ == unknown) run_begin_ = collection.moment.at;
  run_end_ = collection.moment.at;

  if (collection.type >= summary_.by_type.size()) summary_.by_type.resize(collection.type + 1);
  CollectionTimes& times = summary_.by_type[collection.type];
  ++times.count;
  ++summary_.count;
  const Nanos duration = std::max<Nanos>(collection.duration, 0);
  if (collection.duration != unknown) times.duration.add(duration);
  const Nanos lost = collection.cpu.real == unknown ? 0 : add_cpu_times(collection);
  times.lost_to_machine += lost;
  times.longest.add(duration - lost, collection.place, collection.time);
  if (duration - lost >= long_pause) {
    ++times.long_count;
    times.long_time += duration - lost;
  }
  const Nanos paused = type.is_pause() ? duration : 0;
  const bool is_first = collection.id == 0 && collection.time.uptime != unknown;
  summary_.coverage.add(collection.moment, collection.time, paused,
                        is_first ? std::max<Nanos>(0, collection.time.uptime - paused) : unknown);

  if (type.begins_cycle) {
    ++summary_.cycles;
    cycle_mark_ = collection.moment.at;
  } else if (type.kind == CollectionKind::reclaim && cycle_mark_ != unknown) {
    summary_.cycle_time += std::max<Nanos>(0, collection.moment.at - cycle_mark_);
    cycle_mark_ = std::max(cycle_mark_, collection.moment.at);
  }
  if (type.begins_cycle || type.ends_marking) is_within_reclaiming_ = false;
  has_marked_ |= type.ends_marking;
  if (collection.metadata != unknown) summary_.last_metadata = collection.metadata;
  if (summary_.first_metadata == unknown) summary_.first_metadata = collection.metadata;
  if (collection.heap.after == unknown) return unknown;

  times.freed += static_cast<double>(collection.heap.before - collection.heap.after);
  ++times.sized_count;
  add_growth(collection, type);
  return add_level(collection, type);
}

Nanos CollectorMeter::add_cpu_times(const Collection& collection) {
  const auto [user, system, real] = collection.cpu;
  ++summary_.cpu_count;
  summary_.user_time += static_cast<double>(user);
  summary_.system_time += static_cast<double>(system);
  summary_.real_time += static_cast<double>(real);
  if (collection.duration < least_lost_time) return 0;
  const Nanos off_cpu = std::min(real, collection.duration) - user - system;
  if (off_cpu >= least_lost_time && off_cpu >= user + system)
    return add_lost_time(summary_.off_cpu, off_cpu, collection);
  const auto in_kernel =
      static_cast<Nanos>(ratio(system, user + system) * static_cast<double>(collection.duration));
  return system > 2 * user && in_kernel >= least_lost_time
             ? add_lost_time(summary_.in_kernel, in_kernel, collection)
             : 0;
}

void CollectorMeter::add_growth(const Collection& collection, const CollectionType& type) {
  const SizeChange& heap = collection.heap;
  summary_.peak = {std::max(summary_.peak.before, heap.before), std::max(summary_.peak.after, heap.after),
                   std::max(summary_.peak.capacity, heap.capacity)};
  capacity_ = std::max({capacity_, heap.capacity, heap.after});
  if (last_after_ == unknown && collection.id == 0) last_after_ = 0;
  const bool is_cycle = type.kind == CollectionKind::cycle;
  // The size before a major cycle is stale if minor ones ran within it.
  const bool is_in_turn = last_after_ != unknown && !(is_cycle && collection.id < last_id_);
  const Bytes allocated = is_in_turn ? std::max<Bytes>(0, heap.before - last_after_) : 0;
  summary_.allocated += static_cast<double>(allocated + std::max<Bytes>(0, collection.allocated_meanwhile));
  summary_.misses_allocation |= is_cycle && collection.allocated_meanwhile == unknown;

  const bool is_young = type.kind == CollectionKind::young;
  if (collection.promoted != unknown && (is_young || is_cycle))
    summary_.promoted = summary_.promoted.value_or(0) + static_cast<double>(collection.promoted);
  // What a young collection adds to the level has been promoted, or will be. The survivors' ups and downs
  // cancel out, but a large fall is the work of some other collection.
  if (is_young && is_in_turn && !collection.follows_sweep && heap.after - last_after_ > -capacity_ / 50) {
    estimated_promotion_ += static_cast<double>(heap.after - last_after_);
    has_estimate_ = true;
    summary_.eden_bytes += static_cast<double>(allocated);
  }
  summary_.last_after = last_after_ = heap.after;
  last_id_ = collection.id;
}

Bytes CollectorMeter::add_level(const Collection& collection, const CollectionType& type) {
  using enum CollectionKind;
  const SizeChange& heap = collection.heap;
  if (type.kind == cycle_pause) return unknown;
  Depth depth =
      type.is_young_only || (type.kind == young && !collection.follows_sweep) ? Depth::young : Depth::cycle;
  // G1 has no mixed collection if marking found no garbage, and then marks again.
  if (type.kind == young && type.begins_cycle && has_marked_) depth = Depth::cycle;
  if (type.kind == full || collection.live != unknown) depth = Depth::exact;
  const Bytes bytes = collection.live != unknown ? std::min(collection.live, heap.after) : heap.after;
  const bool comes_in_steps = type.kind == mixed || type.kind == reclaim;
  live_set_.add({bytes, collection.moment.at, summary_.allocated, {collection.place, collection.time}}, depth,
                comes_in_steps && is_within_reclaiming_);
  if (depth != Depth::young) {
    is_within_reclaiming_ = comes_in_steps;
    has_marked_ = false;
  }
  const bool is_forced =
      type.kind == full && (type.reason == Reason::allocation || type.reason == Reason::large_object);
  const double fullness = is_forced ? ratio(heap.after, capacity_) : 0;
  const bool is_futile = fullness >= 0.6 && ratio(heap.after, heap.before) >= 0.98;
  // ZGC has no full collection. Its cycles follow each other, and mark nearly all of a heap that stays full.
  const bool has_marked_all = collection.live != unknown && ratio(collection.live, capacity_) >= 0.9 &&
                              ratio(heap.after, capacity_) >= 0.97;
  if (fullness >= 0.97 || (is_futile && last_was_futile_) || has_marked_all) live_set_.note_exhaustion();
  // Parallel follows a young collection with a full one that finds nothing more, even in a roomy heap.
  if (type.kind == full || type.kind == young) last_was_futile_ = is_futile;
  return depth == Depth::young ? unknown : bytes;
}

void CollectorMeter::add(const Stall& stall) {
  constexpr size_t spans_kept = 256;
  StallTimes& times = summary_.stalls[static_cast<size_t>(stall.kind)];
  times.duration.add(stall.duration);
  times.longest.add(stall.duration, stall.place, stall.time);
  Nanos begin = stall.moment.at - stall.duration, end = stall.moment.at;
  if (!stall.time.is_known()) stalled_spans_.clear();
  for (; !stalled_spans_.empty() && stalled_spans_.back().second > begin; stalled_spans_.pop_back()) {
    const auto [earlier_begin, earlier_end] = stalled_spans_.back();
    if (earlier_begin > end) break;
    summary_.stalled -= earlier_end - earlier_begin;
    begin = std::min(begin, earlier_begin);
    end = std::max(end, earlier_end);
  }
  if (stalled_spans_.size() == 2 * spans_kept)
    stalled_spans_.erase(stalled_spans_.begin(), stalled_spans_.begin() + spans_kept);
  stalled_spans_.emplace_back(begin, end);
  summary_.stalled = std::min(summary_.stalled + (end - begin), INT64_MAX / 2);
}

void CollectorMeter::end_run() {
  const std::optional<LiveTrend> trend = live_set_.judge(capacity_);
  const bool has_leak = summary_.live && summary_.live->keeps_growing;
  if (trend && std::pair(trend->keeps_growing, run_end_ - run_begin_) > std::pair(has_leak, longest_run_)) {
    summary_.live = trend;
    longest_run_ = run_end_ - run_begin_;
  }
  live_set_ = {};
  capacity_ = 0;
  last_after_ = last_id_ = run_begin_ = cycle_mark_ = unknown;
  is_within_reclaiming_ = last_was_futile_ = has_marked_ = false;
}

void CollectorMeter::finish() {
  end_run();
  summary_.survived_bytes = std::max(0.0, estimated_promotion_);
  summary_.is_promotion_estimated = !summary_.promoted && has_estimate_;
  if (summary_.is_promotion_estimated) summary_.promoted = summary_.survived_bytes;
}

}  // namespace fermata::report
