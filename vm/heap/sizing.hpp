// The policy: how large eden is, what a young collection promotes, and when marking should begin.
#pragma once

#include "heap/evacuate/scavenger.hpp"
#include "heap/settings.hpp"

namespace fermata::vm {

struct ScavengeOutcome {
  size_t eden_bytes, survivor_bytes, promoted_bytes;
  int64_t pause_nanoseconds, nanoseconds_since_previous;
};

class Sizing {
 public:
  Sizing(const HeapSettings& settings, size_t eden_capacity, size_t survivor_capacity);

  size_t eden_size() const { return eden_size_; }
  size_t survivor_size() const;
  // How much of the old generation should have its pages before the next young collection.
  size_t room_to_touch() const { return expected_promotion_ + touching_distance(); }
  ScavengePlan plan_scavenge(bool promotes_all) const;
  void note_scavenge(const ScavengeOutcome& outcome);

  // In tenured bytes.
  size_t marking_threshold() const { return marking_threshold_; }
  bool should_clear_soft_references() const;
  void note_marking_began() { promoted_while_marking_ = 0; }
  void note_old_collection(size_t tenured_bytes, bool was_concurrent);

 private:
  size_t scavenger_count() const;
  size_t touching_distance() const;

  const HeapSettings& settings_;
  size_t eden_capacity_, survivor_capacity_;
  size_t least_eden_size_, eden_size_;
  uint32_t tenuring_age_;
  bool is_worth_sharing_ = true;
  size_t expected_promotion_ = 0, promoted_while_marking_ = 0;
  size_t live_bytes_ = 0, marking_threshold_ = 0;
};

}  // namespace fermata::vm
