// Routes faults, preemptions and forks to the domains that they concern.
#include "process/roster.hpp"

#include <utility>

#include "platform/loader.hpp"
#include "platform/machine.hpp"
#include "platform/signals.hpp"
#include "protocol/directory.hpp"
#include "protocol/transitions.hpp"

namespace fermata::internal {
namespace {

// Zero-filled rather than constructed, so that a host's static initializer may already create a domain.
struct Roster {
  uint32_t lock;  // For changes, to the directory too.
  bool handles_fork;
} roster;

BasicLock<uint32_t&> roster_lock() { return BasicLock<uint32_t&>(roster.lock); }

bool filter_fault(int, const siginfo_t& info, ucontext_t& context) {
  if (info.si_code != SEGV_ACCERR) return false;
  const void* address = info.si_addr;
  Domain* domain = DirectoryReader().find([&](const Domain& candidate) {
    return (candidate.visibility.is_in_page(address) || candidate.poll_pages.contains(address)) &&
           candidate.caller() != nullptr;
  });
  if (domain == nullptr) return false;
  Thread& thread = *domain->caller();
  if (domain->poll_pages.contains(address))
    return redirect_poll_to_stub(context, address, &thread, thread.trap);
  domain->visibility.await_writable_page();
  return true;
}

// A signal sent while the thread was leaving the last handler arrives before it has run one instruction.
// Putting that one off keeps back-to-back stops from starving the thread.
bool is_where_it_was_held(Thread& thread, const void* program_counter) {
  if (std::exchange(thread.preempted_at, program_counter) != program_counter) return false;
  // One that has slept in a system call has got as far as it can.
  if (OsThread::sleep_count() != thread.sleeps_at_preemption) return false;
  const uint64_t now = thread.os.cpu_time_ns();
  return now - std::exchange(thread.cpu_time_at_preemption_ns, now) < preemption_progress_ns;
}

bool filter_preemption(int, const siginfo_t& info, ucontext_t& context) {
  if (!is_preemption(info)) return false;
  const Domain* domain = DirectoryReader().find([](const Domain& candidate) {
    Thread* thread = candidate.caller();
    return thread != nullptr && thread->own_state() == state::preemptible && thread->is_awaited();
  });
  if (domain == nullptr) return true;  // It has left the region, and that was a poll.
  Thread& thread = *domain->caller();
  const SignalRegisters registers(context);
  if (!is_where_it_was_held(thread, registers.interrupted()->program_counter)) {
    thread.switch_state(state::running);
    safepoint_in_signal(thread, *registers.interrupted());
    thread.sleeps_at_preemption = OsThread::sleep_count();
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

void release_handlers(const Domain& domain) {
  if (handles_faults(domain)) release_handler(SIGSEGV);
  if (domain.options.preemption_signal != 0) release_handler(domain.options.preemption_signal);
}

void reset_in_child() {
  reset_directory_after_fork();
  DirectoryReader().for_each([](Domain& domain) { domain.reset_after_fork(); });
  roster_lock().reset();
}

}  // namespace

fermata_status enroll(Domain& domain) {
  // Not under the roster's lock, which a plugin's initializer may want while it has the loader's.
  keep_library_loaded();
  auto lock = roster_lock();
  const Locked locked(lock);
  if (!roster.handles_fork)
    roster.handles_fork =
        pthread_atfork([] { roster_lock().lock(); }, [] { roster_lock().unlock(); }, reset_in_child) == 0;
  if (!roster.handles_fork) return FERMATA_OUT_OF_RESOURCES;
  if (!retain_handlers(domain)) return FERMATA_UNSUPPORTED;
  if (add_to_directory(domain)) return FERMATA_OK;
  release_handlers(domain);
  return FERMATA_OUT_OF_RESOURCES;
}

bool is_enrolled(const fermata_domain* domain) {
  return DirectoryReader().find([&](const Domain& candidate) { return &candidate == domain; }) != nullptr;
}

void withdraw(Domain& domain) {
  auto lock = roster_lock();
  const Locked locked(lock);
  remove_from_directory(domain);
  release_handlers(domain);
}

}  // namespace fermata::internal
