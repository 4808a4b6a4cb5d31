#include "heap/mark/old_collector.hpp"

#include <thread>

#include "heap/trace/verifier.hpp"

namespace fermata::vm {
namespace {

// For a thread that waits for work which others have. They give theirs back within some tens of microseconds.
void wait_for_others() { std::this_thread::sleep_for(std::chrono::microseconds(20)); }

}  // namespace

void OldCollector::discard(std::unique_ptr<Class> klass) {
  if (phase() != Phase::marking) return;
  const std::lock_guard lock(spaces_.lock);
  discarded_.push_back(std::move(klass));
}

void OldCollector::mark() {
  for (;;) {
    {
      const WorkGate::Pass pass(gate_);
      if (phase() != Phase::marking) return;
      if (marker_.work([&] { return !pass.must_leave(); })) continue;
    }
    if (!marker_.is_busy()) return;
    wait_for_others();
  }
}

void OldCollector::sweep(Roots& roots, FunctionRef<void()> on_end) {
  for (;;) {
    {
      const WorkGate::Pass pass(gate_);
      if (phase() != Phase::sweeping) return;
      bool has_work = true;
      while (has_work && !pass.must_leave()) has_work = sweep_some(roots);
      if (has_work) continue;
      if (std::unique_lock lock(spaces_.lock); regions_being_swept_ == 0) {
        lock.unlock();
        on_end();
        return phase_.store(Phase::idle, std::memory_order_relaxed);
      }
    }
    wait_for_others();
  }
}

bool OldCollector::help(Roots& roots, int64_t deadline) {
  const WorkGate::Pass pass(gate_);
  const auto goes_on = [&] { return !pass.must_leave() && monotonic_nanoseconds() < deadline; };
  if (phase() == Phase::marking) return marker_.work(goes_on);
  if (phase() == Phase::idle || !sweep_some(roots)) return false;
  while (goes_on() && sweep_some(roots)) {
  }
  return true;
}

void OldCollector::begin_marking(Roots& roots, int64_t soft_horizon) {
  FERMATA_VM_ASSERT(phase() == Phase::idle);
  marker_.begin(soft_horizon);
  roots.visit_globals_in_cycle([this](Object** root) { marker_.remember(*root); });
  phase_.store(Phase::marking, std::memory_order_relaxed);
  spaces_.barrier.begin_marking(marker_);
  roots.tell_threads_about_marking();
}

void OldCollector::end_marking(Roots& roots) {
  spaces_.barrier.end_marking();
  roots.tell_threads_about_marking();
  discarded_.clear();
}

void OldCollector::try_to_finish_marking(Roots& roots) {
  FERMATA_VM_ASSERT(phase() == Phase::marking);
  constexpr size_t most_steps = 12;
  if (!marker_.try_to_finish(roots, most_steps)) return;
  end_marking(roots);
  begin_sweeping(roots);
}

void OldCollector::end_cycle(Roots& roots) {
  if (phase() == Phase::marking) {
    marker_.abandon();
    end_marking(roots);
  }
  while (phase() == Phase::sweeping && sweep_some(roots)) {
  }
  phase_.store(Phase::idle, std::memory_order_relaxed);
}

// Dead objects may outlast their classes, since sweeping reads no object.
void OldCollector::begin_sweeping(Roots& roots) {
  if (verifies_) verify_marks(spaces_, roots);
  std::vector<std::unique_ptr<ClassGroup>> unloaded;
  if (marker_.found_dead_classes()) {
    ClassGroups& groups = spaces_.class_groups;
    size_t index = 0, gone_with_old_loaders = 0;
    for (const auto& group : groups) {
      group->is_marked = groups.was_reached(*group);
      if (index++ < spaces_.groups_with_old_loaders && !group->is_marked) ++gone_with_old_loaders;
    }
    spaces_.groups_with_old_loaders -= gone_with_old_loaders;
    roots.forget_dead_classes();
    unloaded = groups.take_unmarked();
  }
  roots.begin_cleaning_strings();
  is_cleaning_ = true;
  const std::lock_guard lock(spaces_.lock);
  FERMATA_VM_ASSERT(unloaded_.empty());
  unloaded_ = std::move(unloaded);
  spaces_.regions.begin_sweep();
  spaces_.large.begin_sweep();
  phase_.store(Phase::sweeping, std::memory_order_relaxed);
}

// It takes some microseconds for each class, so it is done without the lock.
bool OldCollector::free_unloaded_group(SpacesLock& held) {
  if (unloaded_.empty()) return false;
  const std::unique_ptr<ClassGroup> group = std::move(unloaded_.back());
  unloaded_.pop_back();
  held.unlock();
  return true;
}

// The regions come after the strings, because the cleaning needs their marks. False once no work is left to
// take.
bool OldCollector::sweep_some(Roots& roots) {
  std::unique_lock lock(spaces_.lock);
  if (spaces_.large.sweep_some()) return true;
  if (is_cleaning_) {
    lock.unlock();
    if (!roots.clean_some_strings()) is_cleaning_ = false;
    return true;
  }
  Region* const region = spaces_.regions.take_unswept();
  if (region == nullptr) return free_unloaded_group(lock);
  ++regions_being_swept_;
  lock.unlock();
  const RegionSpace::Holes holes = RegionSpace::survey(*region);
  lock.lock();
  spaces_.regions.sweep(*region, holes);
  --regions_being_swept_;
  return true;
}

void OldCollector::collect_at_once(Roots& roots, int64_t soft_horizon) {
  FERMATA_VM_ASSERT(phase() == Phase::idle);
  marker_.begin(soft_horizon);
  roots.visit_strong([this](Object** root) { marker_.remember(*root); });
  roots.visit_active_classes([this](Class* klass) { marker_.mark(klass->group); });
  marker_.try_to_finish(roots, SIZE_MAX);
  begin_sweeping(roots);
  end_cycle(roots);
}

}  // namespace fermata::vm
