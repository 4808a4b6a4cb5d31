// The accesses to the three counters are sequentially consistent, and pair with each other.
#include "collector/collection_helpers.hpp"

#include "platform/internal_thread.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {
namespace {

constinit const FunctionRef<void()>* shared_work = nullptr;  // Published by `vacancies`.
constinit std::atomic<uint32_t> vacancies{0};
constinit std::atomic<uint32_t> jobs{0};     // The futex of idle helpers.
constinit std::atomic<uint32_t> helping{0};  // The futex of the requester.
constinit size_t helper_count = 0;           // Changes only during stops.

void help_if_wanted() {
  ++helping;
  uint32_t seen = vacancies;
  while (seen != 0 && !vacancies.compare_exchange_weak(seen, seen - 1)) {
  }
  if (seen != 0) (*shared_work)();
  if (--helping == 0) futex_wake(helping);
}

void run_helper() {
  name_current_thread("GC Helper");
  for (;;) {
    const uint32_t job = jobs;
    help_if_wanted();
    futex_wait(jobs, job);
  }
}

void start_helpers(size_t wanted) {
  // If the system has no more threads to give, those that exist do the work.
  while (helper_count < wanted && start_internal_thread(run_helper)) ++helper_count;
}

void await_helpers() {
  constexpr int spins_before_sleeping = 1000;
  for (int spins = 0; spins < spins_before_sleeping && helping != 0; ++spins) spin_pause();
  for (uint32_t count = helping; count != 0; count = helping) futex_wait(helping, count);
}

}  // namespace

void share_with_helpers(size_t helpers, FunctionRef<void()> work) {
  if (helpers == 0) return work();
  shared_work = &work;
  vacancies = static_cast<uint32_t>(helpers);
  ++jobs;
  futex_wake(jobs, static_cast<int>(helpers));
  start_helpers(helpers);
  const auto take_part = [](void* requester) {
    if (requester == JavaThread::current) {
      (*shared_work)();
      vacancies = 0;
    } else {
      const UnbudgetedScope is_stopped;
      help_if_wanted();
    }
  };
  if (fermata_share_work(safepoint_domain, static_cast<uint32_t>(helpers), take_part, JavaThread::current) !=
      FERMATA_OK)
    fatal("a collection is running outside a stop");
  await_helpers();
}

}  // namespace fermata::vm
