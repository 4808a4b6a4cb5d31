#include "heap/pacer.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// A marking may use up so much of the room that it began with before it has done anything, and so much by its
// end. The rest is for the sweep, and for a marking that is longer than expected.
constexpr double share_at_start = 0.3, share_at_end = 0.9;
constexpr int64_t least_assist_nanoseconds = 20'000, most_assist_nanoseconds = 400'000;

}  // namespace

Pacer::Pacer(const HeapSettings& settings) : settings_(settings) { note_swept(0); }

// HotSpot's rule is a second for each free megabyte. In a crowded heap that would keep them until the last
// resort clears them all, so there only those stay that have been used since the last marking.
int64_t Pacer::soft_horizon(int64_t now) const {
  constexpr int64_t milliseconds_per_free_mib = 1000;
  const size_t free = settings_.max_size - live_bytes_;
  if (free < settings_.max_size / 4) return last_marking_at_;
  return now - static_cast<int64_t>(free / mib) * milliseconds_per_free_mib;
}

void Pacer::note_growth(size_t tenured) { tenured_now_.store(tenured, relaxed); }

void Pacer::note_marking_began(size_t tenured, int64_t now) {
  constexpr size_t bytes_per_object = 40;  // A guess, for the first marking.
  last_marking_at_ = now;
  tenured_at_start_.store(tenured, relaxed);
  tenured_now_.store(tenured, relaxed);
  expected_work_.store(last_work_ != 0 ? last_work_ : tenured / bytes_per_object, relaxed);
}

void Pacer::note_marking_ended(size_t tenured, size_t work) {
  floating_bytes_ = tenured - std::min(tenured, tenured_at_start_.load(relaxed));
  last_work_ = work;
}

void Pacer::note_swept(size_t tenured) {
  const size_t limit = settings_.max_size;
  live_bytes_ = std::min(tenured - std::min(floating_bytes_, tenured), limit);
  // The next marking will see as much promoted, and should not need help for it.
  const size_t room_needed = std::max(3 * floating_bytes_, limit / 4);
  const size_t latest =
      std::max(limit - std::min(room_needed, limit), live_bytes_ + (limit - live_bytes_) / 8);
  threshold_ = settings_.marking_start_percent != 0
                   ? limit / 100 * settings_.marking_start_percent
                   : std::min(std::max(settings_.initial_size, 2 * live_bytes_), latest);
  const size_t due = std::min(std::max(threshold_, tenured), limit);
  late_threshold_.store(due + (limit - due) / 4, relaxed);
  tenured_now_.store(tenured, relaxed);
}

int64_t Pacer::delay_nanoseconds() const {
  return tenured_now_.load(relaxed) > late_threshold_.load(relaxed) ? least_assist_nanoseconds : 0;
}

// The room is used up in step with the work. A thread that finds it ahead helps, and the longer the further
// it is.
int64_t Pacer::assist_nanoseconds(size_t work_done) const {
  const auto start = static_cast<double>(tenured_at_start_.load(relaxed));
  const double room = std::max(static_cast<double>(settings_.max_size) - start, 1.0);
  const double used_share = (static_cast<double>(tenured_now_.load(relaxed)) - start) / room;
  // A marking that has outlasted the estimate counts as four fifths done.
  const auto done = static_cast<double>(work_done);
  const double progress =
      done / std::max({static_cast<double>(expected_work_.load(relaxed)), 1.25 * done, 1.0});
  const double lead = used_share - (share_at_start + (share_at_end - share_at_start) * progress);
  if (lead <= 0) return 0;
  const double urgency = std::min(lead / std::max(1 - used_share, 0.01), 1.0);
  return least_assist_nanoseconds + static_cast<int64_t>(urgency * most_assist_nanoseconds);
}

}  // namespace fermata::vm
