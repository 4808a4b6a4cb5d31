#include "heap/mark/old_collector.hpp"

#include "heap/trace/verifier.hpp"
#include "platform/system.hpp"

namespace fermata::vm {

// The accesses to turn_demand_ pair with each other. They are relaxed, because the mutex orders the work.

OldCollector::Turn::Turn(OldCollector& collector) : collector_(collector) {
  assert_world_is_stopped();
  collector.turn_demand_.store(wanted, std::memory_order_relaxed);
  collector.turn_.lock();
}

OldCollector::Turn::~Turn() {
  collector_.turn_.unlock();
  if (collector_.turn_demand_.exchange(unwanted, std::memory_order_relaxed) != wanted)
    futex_wake(collector_.turn_demand_);
}

void OldCollector::work(FunctionRef<bool()> step) {
  for (;;) {
    {
      const std::lock_guard lock(turn_);
      while (turn_demand_.load(std::memory_order_relaxed) == unwanted) {
        if (!step()) return;
      }
    }
    uint32_t seen = wanted;
    if (turn_demand_.compare_exchange_strong(seen, awaited, std::memory_order_relaxed) || seen == awaited)
      futex_wait(turn_demand_, awaited);
  }
}

void OldCollector::discard(std::unique_ptr<Class> klass) {
  if (!is_marking()) return;
  const std::lock_guard lock(spaces_.lock);
  discarded_.push_back(std::move(klass));
}

void OldCollector::begin_marking(Roots& roots, bool clear_soft_references) {
  FERMATA_VM_ASSERT(is_idle());
  marker_.begin(clear_soft_references);
  roots.visit_globals([this](Object** root) { marker_.mark(*root); });
  spaces_.barrier.begin_marking(marker_.snapshot());
  roots.tell_threads_about_marking();
}

void OldCollector::end_marking(Roots& roots) {
  spaces_.barrier.end_marking();
  roots.tell_threads_about_marking();
  discarded_.clear();
}

void OldCollector::try_to_finish_marking(Roots& roots) {
  FERMATA_VM_ASSERT(is_marking());
  constexpr int most_steps = 4;
  for (int steps = 0; marker_.mark_some(); ++steps) {
    if (steps == most_steps) return;
  }
  end_marking(roots);
  begin_sweeping(roots);
}

void OldCollector::abandon_marking(Roots& roots) {
  if (!is_marking()) return;
  marker_.abandon();
  end_marking(roots);
}

// Dead objects may outlast their classes: sweeping reads no object, and scanning a card skips the dead.
void OldCollector::begin_sweeping(Roots& roots) {
  marker_.finish(roots);
  if (verifies_) verify_marks(spaces_, roots);
  if (marker_.found_dead_classes()) {
    ClassGroups& groups = spaces_.class_groups;
    for (const auto& group : groups) group->is_marked = groups.was_reached(*group);
    roots.forget_dead_classes();
    groups.destroy_unmarked();
  }
  spaces_.blocks.begin_sweep();
  spaces_.large.begin_sweep();
  roots.begin_cleaning_strings();
  is_cleaning_ = is_sweeping_ = true;
}

bool OldCollector::sweep_some_large_objects() {
  const std::lock_guard lock(spaces_.lock);
  return spaces_.large.sweep_some();
}

// The blocks come last, because the cleaning needs their marks.
bool OldCollector::sweep_some(Roots& roots) {
  if (sweep_some_large_objects()) return true;
  if (is_cleaning_) {
    is_cleaning_ = roots.clean_some_strings();
  } else if (is_sweeping_) {
    const std::lock_guard lock(spaces_.lock);
    is_sweeping_ = spaces_.blocks.sweep_some();
  }
  return is_sweeping_;
}

void OldCollector::finish_sweeping(Roots& roots) {
  while (sweep_some(roots)) {
  }
}

// Sweeping is quick, and makes room for promotion. Cleaning can take seconds, so no young collection waits.
void OldCollector::prepare_for_scavenge(Roots& roots) {
  while (scan_some_young_roots() || sweep_some_large_objects()) {
  }
  if (!is_cleaning_) finish_sweeping(roots);
}

void OldCollector::collect_at_once(Roots& roots, bool clear_soft_references) {
  FERMATA_VM_ASSERT(is_idle());
  marker_.begin(clear_soft_references);
  roots.visit_strong([this](Object** root) { marker_.mark(*root); });
  roots.visit_active_classes([this](Class* klass) { marker_.mark(klass->group); });
  while (marker_.mark_some()) {
  }
  begin_sweeping(roots);
  finish_sweeping(roots);
}

}  // namespace fermata::vm
