// Routes faults, preemptions and forks to the domains that they concern.
#include "process/roster.hpp"

#include <climits>
#include <utility>

#include "platform/machine.hpp"
#include "platform/signals.hpp"
#include "protocol/transitions.hpp"
#include "sync/scope_exit.hpp"

namespace fermata::internal {
namespace {

// Each domain takes two thread-local keys, so there can be no more than this.
constexpr size_t max_domains = PTHREAD_KEYS_MAX / 2;

// Zero-filled rather than constructed, so that a host's static initializer may already create a domain.
struct Roster {
  uint32_t lock;  // For changes.
  uint32_t readers;
  uint32_t slots_used;
  bool handles_fork;
  Domain* domains[max_domains];
} roster;

BasicLock<uint32_t&> roster_lock() { return BasicLock<uint32_t&>(roster.lock); }
Atomic<uint32_t&> readers() { return Atomic<uint32_t&>(roster.readers); }
Atomic<uint32_t&> slots_used() { return Atomic<uint32_t&>(roster.slots_used); }
Atomic<Domain*&> slot(size_t index) { return Atomic<Domain*&>(roster.domains[index]); }

// Safe in a signal handler. The result stays alive only if the calling thread is attached to it.
template <typename Predicate>
Domain* find_domain(Predicate matches) {
  // Pairs with withdraw(): either it waits for this reader, or this reader finds the slot empty.
  readers().fetch_add(1, seq_cst);
  const ScopeExit done([] { readers().fetch_sub(1, release); });
  for (size_t index = 0; index < slots_used().load(relaxed); ++index) {
    Domain* domain = slot(index).load(seq_cst);
    if (domain != nullptr && matches(*domain)) return domain;
  }
  return nullptr;
}

bool filter_fault(int, const siginfo_t& info, ucontext_t& context) {
  if (info.si_code != SEGV_ACCERR) return false;
  const void* address = info.si_addr;
  Domain* domain = find_domain([&](const Domain& candidate) {
    return (candidate.visibility.is_in_page(address) || candidate.poll_pages.contains(address)) &&
           candidate.caller() != nullptr;
  });
  if (domain == nullptr) return false;
  Thread& thread = *domain->caller();
  if (domain->poll_pages.contains(address)) return redirect_poll_to_stub(context, &thread, thread.trap);
  domain->visibility.await_writable_page();
  return true;
}

// A signal sent while the thread was leaving the last handler arrives before it has run one instruction.
// Putting that one off keeps back-to-back stops from starving the thread.
bool is_where_it_was_held(Thread& thread, const void* program_counter) {
  if (std::exchange(thread.preempted_at, program_counter) != program_counter) return false;
  const uint64_t now = thread.os.cpu_time_ns();
  return now - std::exchange(thread.cpu_time_at_preemption_ns, now) < preemption_progress_ns;
}

bool filter_preemption(int, const siginfo_t& info, ucontext_t& context) {
  if (!is_preemption(info)) return false;
  const Domain* domain = find_domain([](const Domain& candidate) {
    Thread* thread = candidate.caller();
    return thread != nullptr && thread->own_state() == state::preemptible && thread->is_awaited();
  });
  if (domain == nullptr) return true;  // It has left the region, and that was a poll.
  Thread& thread = *domain->caller();
  const SignalRegisters registers(context);
  if (!is_where_it_was_held(thread, registers.interrupted()->program_counter)) {
    thread.switch_state(state::running);
    safepoint(thread, registers.interrupted());
    thread.cpu_time_at_preemption_ns = thread.os.cpu_time_ns();
    thread.switch_state(state::preemptible);
  }
  preempt_self_if_awaited(thread);
  return true;
}

bool handles_faults(const Domain& domain) {
  return domain.options.visibility == FERMATA_VISIBILITY_SERIALIZE_PAGE ||
         domain.options.polling != FERMATA_POLLING_WORD;
}

bool retain_handlers(const Domain& domain) {
  if (handles_faults(domain) && !retain_handler(SIGSEGV, filter_fault)) return false;
  const int signal = domain.options.preemption_signal;
  if (signal == 0 || retain_handler(signal, filter_preemption)) return true;
  if (handles_faults(domain)) release_handler(SIGSEGV);
  return false;
}

void reset_in_child() {
  readers().store(0, relaxed);
  for (Domain* domain : std::span(roster.domains, roster.slots_used))
    if (domain != nullptr) domain->reset_after_fork();
  roster_lock().reset();
}

}  // namespace

fermata_status enroll(Domain& domain) {
  auto lock = roster_lock();
  const Locked locked(lock);
  if (!roster.handles_fork)
    roster.handles_fork =
        pthread_atfork([] { roster_lock().lock(); }, [] { roster_lock().unlock(); }, reset_in_child) == 0;
  uint32_t index = 0;
  while (index < max_domains && slot(index).load(relaxed) != nullptr) ++index;
  if (!roster.handles_fork || index == max_domains) return FERMATA_OUT_OF_RESOURCES;
  if (!retain_handlers(domain)) return FERMATA_UNSUPPORTED;
  // Pairs with the load in find_domain().
  slot(index).store(&domain, release);
  if (index == slots_used().load(relaxed)) slots_used().store(index + 1, relaxed);
  return FERMATA_OK;
}

bool is_enrolled(const fermata_domain* domain) {
  return find_domain([&](const Domain& candidate) { return &candidate == domain; }) != nullptr;
}

void withdraw(Domain& domain) {
  auto lock = roster_lock();
  const Locked locked(lock);
  for (size_t index = 0; index < slots_used().load(relaxed); ++index)
    if (slot(index).load(relaxed) == &domain) slot(index).store(nullptr, seq_cst);
  constexpr uint64_t pause_ns = 10'000;
  while (readers().load(seq_cst) != 0) sleep_ns(pause_ns);
  if (handles_faults(domain)) release_handler(SIGSEGV);
  if (domain.options.preemption_signal != 0) release_handler(domain.options.preemption_signal);
}

}  // namespace fermata::internal
