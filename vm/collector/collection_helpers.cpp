// The accesses to the three counters are sequentially consistent, and pair with each other.
#include "collector/collection_helpers.hpp"

#include "platform/internal_thread.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {

void CollectionHelpers::help_if_wanted() {
  ++helping_;
  uint32_t seen = vacancies_;
  while (seen != 0 && !vacancies_.compare_exchange_weak(seen, seen - 1)) {
  }
  if (seen != 0) (*shared_work_)();
  if (--helping_ == 0) futex_wake(helping_);
}

void CollectionHelpers::run_helper() {
  name_current_thread("GC Helper");
  for (;;) {
    const uint32_t job = jobs_;
    help_if_wanted();
    futex_wait(jobs_, job);
  }
}

void CollectionHelpers::start_helpers(size_t wanted) {
  // If the system has no more threads to give, those that exist do the work.
  while (helper_count_ < wanted && start_internal_thread([this] { run_helper(); })) ++helper_count_;
}

void CollectionHelpers::await_helpers() {
  constexpr int spins_before_sleeping = 1000;
  for (int spins = 0; spins < spins_before_sleeping && helping_ != 0; ++spins) spin_pause();
  for (uint32_t count = helping_; count != 0; count = helping_) futex_wait(helping_, count);
}

// Runs on the requester, and on threads that it has stopped at a poll.
void CollectionHelpers::take_part() {
  if (requester_ == JavaThread::current) {
    (*shared_work_)();
    vacancies_ = 0;
  } else {
    const UnbudgetedScope is_stopped;
    help_if_wanted();
  }
}

void CollectionHelpers::share(size_t helpers, FunctionRef<void()> work) {
  assert_world_is_stopped();
  if (helpers == 0) return work();
  shared_work_ = &work;
  requester_ = JavaThread::current;
  vacancies_ = static_cast<uint32_t>(helpers);
  ++jobs_;
  futex_wake(jobs_, static_cast<int>(helpers));
  start_helpers(helpers);
  const auto join = [](void* self) { static_cast<CollectionHelpers*>(self)->take_part(); };
  if (fermata_share_work(safepoint_domain, static_cast<uint32_t>(helpers), join, this) != FERMATA_OK)
    fatal("a collection is running outside a stop");
  await_helpers();
}

}  // namespace fermata::vm
