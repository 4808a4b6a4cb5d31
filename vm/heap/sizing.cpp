#include "heap/sizing.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr uint32_t usual_tenuring_age = 3;
// Waking a helper takes about a tenth of this.
constexpr int64_t least_shared_pause_nanoseconds = 500'000;
// Young collections should take no more than one part in so many of the time.
constexpr int64_t time_per_pause_time = 20;

}  // namespace

Sizing::Sizing(const HeapSettings& settings, size_t eden_capacity, size_t survivor_capacity)
    : settings_(settings),
      eden_capacity_(eden_capacity),
      survivor_capacity_(survivor_capacity),
      least_eden_size_(
          settings_.initial_young_size == settings_.young_size
              ? eden_capacity
              : std::min(eden_capacity, align_up(settings_.initial_young_size / 4 * 3, 4 * kib))),
      eden_size_(least_eden_size_),
      tenuring_age_(usual_tenuring_age) {
  note_old_collection(0, false);
}

size_t Sizing::survivor_size() const { return std::min(survivor_capacity_, eden_size_ / 4); }

size_t Sizing::scavenger_count() const {
  return is_worth_sharing_ || settings_.always_shares ? settings_.most_scavengers : 1;
}

// Threads that promote into the same new huge page would each have the kernel clear one, and only the first
// would be kept. So where much is promoted, each touches a page of its own, ahead of them all.
size_t Sizing::touching_distance() const {
  const size_t page_for_each = scavenger_count() * huge_page_size;
  return scavenger_count() > 1 && expected_promotion_ > page_for_each ? page_for_each : 0;
}

ScavengePlan Sizing::plan_scavenge(bool promotes_all) const {
  return {.tenuring_age = promotes_all ? 0 : tenuring_age_,
          .survivor_limit = survivor_size(),
          .helpers = scavenger_count() - 1,
          .touching_distance = touching_distance(),
          .promotes_all = promotes_all,
          .poisons = debug_build || settings_.verifies};
}

void Sizing::note_scavenge(const ScavengeOutcome& outcome) {
  const size_t copied = outcome.survivor_bytes + outcome.promoted_bytes;
  const bool most_survived = copied > std::max(outcome.eden_bytes, eden_size_ / 2) / 2;
  // Copying twice is wasted on objects that would not die in between, or that do not fit.
  tenuring_age_ = most_survived                                      ? 0
                  : outcome.survivor_bytes > survivor_size() / 4 * 3 ? 1
                                                                     : usual_tenuring_age;
  is_worth_sharing_ = outcome.pause_nanoseconds > least_shared_pause_nanoseconds;
  expected_promotion_ = std::min(outcome.promoted_bytes, eden_size_);
  promoted_while_marking_ += outcome.promoted_bytes;

  // A larger eden makes collections rarer, but longer too if most of it survives.
  const auto goal = static_cast<int64_t>(settings_.pause_goal_milliseconds) * 1'000'000;
  const bool is_costly = outcome.pause_nanoseconds * time_per_pause_time > outcome.nanoseconds_since_previous;
  if (most_survived && outcome.pause_nanoseconds > goal) {
    eden_size_ = std::max(eden_size_ / 2, least_eden_size_);
  } else if (is_costly && outcome.eden_bytes > eden_size_ / 2 &&
             (!most_survived || 2 * outcome.pause_nanoseconds < goal)) {
    eden_size_ = std::min(2 * eden_size_, eden_capacity_);
  }
}

bool Sizing::should_clear_soft_references() const { return live_bytes_ > settings_.max_size / 4 * 3; }

void Sizing::note_old_collection(size_t tenured_bytes, bool was_concurrent) {
  const size_t limit = settings_.max_size;
  // What was promoted during the marking is kept unseen, and the next marking will need as much room.
  const size_t floating = was_concurrent ? std::min(promoted_while_marking_, tenured_bytes) : 0;
  live_bytes_ = std::min(tenured_bytes - floating, limit);
  const size_t room_needed = std::max(eden_size_ + survivor_size() + 2 * floating, limit / 4);
  const size_t latest =
      std::max(limit - std::min(room_needed, limit), live_bytes_ + (limit - live_bytes_) / 8);
  marking_threshold_ = settings_.marking_start_percent != 0
                           ? limit / 100 * settings_.marking_start_percent
                           : std::min(std::max(settings_.initial_size, 2 * live_bytes_), latest);
}

}  // namespace fermata::vm
