#include "heap/nursery_sizing.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr int64_t usual_pause_goal_nanoseconds = 800'000;
// A collection aims at this part of its budget, so that one seldom runs out.
constexpr size_t budget_per_target = 3;

// Enough for a short program never to collect.
constexpr size_t first_size = 4 * mib;
// A larger one saves little, leaves the caches, and is more garbage to tenure when a burst survives.
constexpr size_t usual_most_size = 16 * mib;

// A nursery that is tenured in place by choice has to be large enough to pay for its stop.
constexpr size_t untried_size = mib;
// The longer most has survived, the more of those come before evacuation is tried again.
constexpr size_t shortest_untried_row = 4, longest_untried_row = 32;

size_t whole_regions(size_t size) { return std::max(size / Region::size, size_t{1}) * Region::size; }

}  // namespace

NurserySizing::NurserySizing(const HeapSettings& settings)
    : settings_(settings),
      least_size_(whole_regions(settings.least_nursery_size)),
      most_size_(std::max(whole_regions(settings.most_nursery_size), least_size_)),
      size_(std::clamp(first_size, least_size_, most_size_)) {}

size_t NurserySizing::work_within_goal() const {
  const int64_t goal =
      settings_.pause_goal_nanoseconds != 0 ? settings_.pause_goal_nanoseconds : usual_pause_goal_nanoseconds;
  return goal / nanoseconds_per_unit_of_work;
}

// Where the roots alone take longer than the goal, more frequent collections would only scan them more often.
size_t NurserySizing::target_work() const {
  return std::max(work_within_goal() / budget_per_target, root_work_);
}

// A frame takes about as long as an object. Whoever asks for a large nursery has asked for long pauses.
size_t NurserySizing::most_deep_frames() const {
  constexpr size_t bytes_per_frame = 64;
  return std::max(work_within_goal() / 2, least_size_ / bytes_per_frame);
}

ScavengePlan NurserySizing::plan(size_t nursery_bytes, int64_t filling_nanoseconds, bool wants_regions) {
  // Waking a helper takes some tens of microseconds, and on a small machine it may have to wait for a
  // processor.
  constexpr size_t many_processors = 4;
  const size_t least_shared_work =
      (settings_.processors >= many_processors ? 100'000 : 1'000'000) / nanoseconds_per_unit_of_work;
  const bool shares = settings_.always_shares || last_work_ > least_shared_work;
  ScavengePlan chosen{.deep_frames = most_deep_frames(),
                      .helpers = shares ? settings_.most_scavengers - 1 : 0,
                      .poisons = debug_build || settings_.verifies};
  // Whoever sets a goal or a larger least size has chosen the length of the stops.
  if (settings_.pause_goal_nanoseconds == 0 && !settings_.has_chosen_least_nursery)
    chosen.newest_regions = brief_.plan(nursery_bytes, filling_nanoseconds, size_);
  wants_regions_ = wants_regions;
  if (!wants_regions) untried_left_ = 0;
  if (untried_left_ != 0) {
    --untried_left_;
    chosen.budget = 0;
  } else if (nursery_bytes > least_size_) {
    chosen.budget = budget_per_target * target_work();
  }
  return chosen;
}

void NurserySizing::note(const ScavengeOutcome& outcome) {
  if (outcome.has_left_out_frames) return;  // The next will not see those that this one has.
  brief_.note(outcome, size_);
  size_t wanted = size_;
  if (outcome.has_evacuated || outcome.work != 0) {
    last_work_ = outcome.work;
    root_work_ = outcome.root_work;
  }
  if (!outcome.has_evacuated) {
    if (outcome.work != 0) wanted = outcome.nursery_bytes / 4;
  } else if (outcome.work > target_work() || outcome.nursery_bytes > size_ / 2) {
    const double to_target = static_cast<double>(target_work()) / static_cast<double>(outcome.work + 1);
    const double fitting = static_cast<double>(outcome.nursery_bytes) * to_target;
    wanted = static_cast<size_t>(std::min(fitting, 1.5 * static_cast<double>(size_) + Region::size));
    // Where most survives, copying it costs more than sweeping the rest later does.
    const bool is_mostly_live = outcome.copied_bytes > outcome.nursery_bytes / 2;
    const bool begins_row = is_mostly_live && wants_regions_ && least_size_ < untried_size;
    untried_row_ = begins_row ? std::clamp(2 * untried_row_, shortest_untried_row, longest_untried_row) : 0;
    untried_left_ = begins_row ? untried_row_ + 1 : 0;
  }
  // The last of a row is tried again, at the size that it can be evacuated at.
  if (untried_left_ == 1) {
    untried_left_ = 0;
    wanted = least_size_;
  } else if (untried_left_ != 0) {
    wanted = untried_size;
  }
  // Collections should take no more than a twentieth of the time, even at 4 bytes of allocation a nanosecond.
  const size_t to_pay_for_roots = root_work_ * nanoseconds_per_unit_of_work * 20 * 4;
  const size_t most =
      settings_.pause_goal_nanoseconds != 0 ? SIZE_MAX : std::max(usual_most_size, to_pay_for_roots);
  size_ = std::clamp(whole_regions(std::min(wanted, most)), least_size_, most_size_);
}

}  // namespace fermata::vm
