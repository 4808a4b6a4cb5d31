// Installs, chains and removes signal handlers, and sends the preemption signal.
#include "platform/signals.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "platform/system.hpp"

namespace fermata::internal {
namespace {

// Signal dispositions belong to the process, so this state has to as well.
struct Handler {
  SignalFilter filter;
  struct sigaction previous;
  unsigned users;
  bool is_installed;
};
Handler handlers[NSIG];

void set_disposition(int signal, sighandler_t disposition) {
  struct sigaction action {};
  action.sa_handler = disposition;
  sigaction(signal, &action, nullptr);
}

struct sigaction action_of(int signal) {
  struct sigaction current {};
  sigaction(signal, nullptr, &current);
  return current;
}

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void pass_on(int signal, siginfo_t* info, void* context) {
  const struct sigaction previous = handlers[signal].previous;
  const bool is_fault = signal == SIGSEGV && info->si_code > 0;
  if (!has_handler(previous)) {
    const bool ignored_by_default = signal == SIGURG;  // Of those that the library handles.
    if (!is_fault && (previous.sa_handler == SIG_IGN || ignored_by_default)) return;
    // A fault recurs by itself, so the core dump shows the true place.
    set_disposition(signal, SIG_DFL);
    if (!is_fault) raise(signal);
    return;
  }
  // Gives the previous handler the mask that it asked for. Returning from the signal undoes this.
  sigset_t mask;
  sigorset(&mask, &static_cast<ucontext_t*>(context)->uc_sigmask, &previous.sa_mask);
  if ((previous.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if ((previous.sa_flags & SA_RESETHAND) != 0) handlers[signal].previous.sa_handler = SIG_DFL;
  if ((previous.sa_flags & SA_SIGINFO) != 0)
    previous.sa_sigaction(signal, info, context);
  else
    previous.sa_handler(signal);
}

void dispatch(int signal, siginfo_t* info, void* context) {
  {
    const ErrnoGuard guard;
    if (handlers[signal].filter(signal, *info, *static_cast<ucontext_t*>(context))) return;
  }
  pass_on(signal, info, context);
}

}  // namespace

bool is_usable_for_preemption(int signal) {
  return signal == SIGURG || signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGPWR ||
         signal == SIGXCPU || (signal >= SIGRTMIN && signal <= SIGRTMAX);
}

bool is_preemption(const siginfo_t& info) {
  return (info.si_code == SI_QUEUE || info.si_code == SI_TIMER) && info.si_value.sival_ptr == handlers;
}

void OsThread::send_signal(int signal) const {
  const ErrnoGuard guard;
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  info.si_value.sival_ptr = handlers;
  syscall(SYS_rt_tgsigqueueinfo, info.si_pid, id, signal, &info);
}

// These call the kernel directly, because libc's timer_create may allocate.
void SignalTimer::start(int signal, uint64_t delay_ns) {
  const ErrnoGuard guard;
  if (id_ == none) {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = signal;
    event.sigev_value.sival_ptr = handlers;
    event._sigev_un._tid = gettid();
    int id = none;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &id) != 0) return;
    id_ = id;
  }
  const itimerspec once{{}, to_timespec(delay_ns)};
  syscall(SYS_timer_settime, id_, 0, &once, nullptr);
}

void SignalTimer::destroy() {
  const ErrnoGuard guard;
  syscall(SYS_timer_delete, id_);
  id_ = none;
}

bool retain_handler(int signal, SignalFilter filter) {
  Handler& handler = handlers[signal];
  // A handler that was left in a chain is gone if the host has reset the signal since.
  if (!handler.is_installed || !has_handler(action_of(signal))) {
    handler.filter = filter;
    struct sigaction action {};
    action.sa_sigaction = dispatch;
    // The host may handle stack overflows on an alternate stack. A preempted thread waits in its handler,
    // and stays on its own stack, where a collector finds the saved registers.
    action.sa_flags = SA_SIGINFO | SA_RESTART | (signal == SIGSEGV ? SA_ONSTACK : 0);
    // Read first, so that a signal in between never finds the previous handler missing.
    if (sigaction(signal, nullptr, &handler.previous) != 0 || sigaction(signal, &action, nullptr) != 0)
      return false;
    handler.is_installed = true;
  }
  ++handler.users;
  return true;
}

void release_handler(int signal) {
  Handler& handler = handlers[signal];
  if (--handler.users != 0) return;
  const struct sigaction current = action_of(signal);
  if (current.sa_sigaction != dispatch) {
    // A handler installed later may be chaining to this one, which then has to stay in the chain.
    handler.is_installed = has_handler(current);
    return;
  }
  // Ignoring discards a preemption that is still on its way.
  if (signal != SIGSEGV) set_disposition(signal, SIG_IGN);
  sigaction(signal, &handler.previous, nullptr);
  handler.is_installed = false;
}

}  // namespace fermata::internal
