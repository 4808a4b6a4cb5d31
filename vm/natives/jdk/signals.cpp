// jdk.internal.misc.Signal and the Signal Dispatcher. A handler only counts its signal and wakes the
// dispatcher, because nothing else in the VM is safe inside one.
#include "natives/jdk/signals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/management/thread_dump.hpp"
#include "options/flags.hpp"
#include "options/options.hpp"
#include "platform/float_mode.hpp"
#include "platform/memory_faults.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "support/console.hpp"
#include "threads/blocked_output.hpp"
#include "threads/events.hpp"
#include "threads/host_signals.hpp"

namespace fermata::vm {
namespace {

// Signal.handle0 speaks in these and in the addresses of C functions. SIG_DFL and SIG_IGN are 0 and 1.
constexpr int64_t refused = -1, ignored = 1, dispatched = 2;

constinit std::atomic<uint32_t> pending[NSIG];
constinit std::atomic<uint32_t> arrivals;
// The crash handler's, which first offers a signal to the host.
struct sigaction earlier_bus_action, earlier_arithmetic_action;
// What Java has asked for SIGBUS. It applies only to one that is sent, since the VM needs the faults.
constinit std::atomic<int64_t> bus_handler{0};  // Pairs with itself.

void note_signal(int number) {
  const int saved_errno = errno;
  // Both pair with dispatch_signals, which reads them in the opposite order.
  pending[number].fetch_add(1);
  arrivals.fetch_add(1);
  futex_wake(arrivals);
  errno = saved_errno;
}

// Unlike SIG_IGN, this is not inherited by child processes.
void leave_to_host(int number, siginfo_t* info, void* context) { pass_to_host(number, info, context); }

void handle_bus_error(int number, siginfo_t* info, void* context) {
  if (info->si_code > 0) {
    abandon_memory_access();
  } else if (const int64_t handler = bus_handler; handler == dispatched || handler == ignored) {
    if (handler == dispatched) note_signal(number);
    return;
  }
  earlier_bus_action.sa_sigaction(number, info, context);
}

// A native method may have left exceptions unmasked that repair_float_mode cannot see. The instruction then
// runs again in Java's mode.
void handle_arithmetic_error(int number, siginfo_t* info, void* context) {
  auto& registers = *static_cast<ucontext_t*>(context)->uc_mcontext.fpregs;
  const bool is_in_java = JavaThread::current != nullptr && !JavaThread::current->carrier.is_in_native;
  const bool has_unmasked = (registers.mxcsr & _MM_MASK_MASK) != _MM_MASK_MASK;
  if (info->si_code >= FPE_FLTDIV && has_unmasked && is_in_java) {
    registers.mxcsr = java_float_mode.sse;
  } else {
    earlier_arithmetic_action.sa_sigaction(number, info, context);
  }
}

int64_t exchange_handler(int number, int64_t handler) {
  struct sigaction action = {}, earlier = {};
  action.sa_handler = handler == dispatched ? note_signal : reinterpret_cast<void (*)(int)>(handler);
  action.sa_flags = SA_RESTART | SA_SIGINFO;  // It may be an earlier handler that is being put back.
  if (sigaction(number, &action, &earlier) != 0) return refused;
  return earlier.sa_handler == note_signal ? dispatched : reinterpret_cast<int64_t>(earlier.sa_handler);
}

constexpr int shutdown_signals[] = {SIGHUP, SIGINT, SIGTERM};
constexpr int reserved_signals[] = {SIGFPE, SIGILL, SIGQUIT, SIGSEGV};

bool is_ignored(int number) {
  struct sigaction action = {};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void print_thread_dump(JavaThread& thread) {
  if (events.quit_signalled(thread)) return;
  print_blocked(thread, management::dump_threads_as_text(thread, flag_value<bool>("PrintConcurrentLocks")));
}

void dispatch(JavaThread& thread, int32_t number) {
  static constinit KnownMethod dispatch_in_java{"jdk/internal/misc/Signal", "dispatch", "(I)V"};
  try {
    if (number == SIGQUIT) return print_thread_dump(thread);
    dispatch_in_java.call(thread, number);
  } catch (const JavaException&) {
    const std::string cause = describe_throwable(take_pending_exception(thread));
    const BlockedScope blocked(thread);
    print_warning(fmt::format("signal {} was not handled: {}", number, cause));
  }
}

void dispatch_signals(JavaThread& thread) {
  // The parent process may have left it blocked, and one thread that takes it is enough.
  sigset_t quit;
  sigemptyset(&quit);
  sigaddset(&quit, SIGQUIT);
  pthread_sigmask(SIG_UNBLOCK, &quit, nullptr);
  for (;;) {
    // Both pair with note_signal: a signal that the scan misses has changed `arrivals` since.
    const uint32_t seen = arrivals.load();
    for (int number = 1; number < NSIG; ++number) {
      for (uint32_t count = pending[number].exchange(0); count > 0; --count) dispatch(thread, number);
    }
    const BlockedScope blocked(thread);
    futex_wait(arrivals, seen);
  }
}

int32_t find_signal(JavaThread&, Handle java_name) {
  const std::string name = text_or_empty(java_name);
  if (name == "IO") return SIGIO;
  if (name == "IOT") return SIGIOT;
  if (name == "CLD") return SIGCHLD;
  for (int number = 1; number < NSIG; ++number) {
    const char* abbreviation = sigabbrev_np(number);
    if (abbreviation != nullptr && name == abbreviation) return number;
  }
  return -1;
}

int64_t handle(JavaThread&, int32_t number, int64_t handler) {
  if (std::ranges::count(reserved_signals, number) != 0) return refused;
  if (number == SIGBUS) return bus_handler.exchange(handler);
  if (std::ranges::count(shutdown_signals, number) != 0) {
    if (options.reduce_signal_usage) return refused;
    if (is_ignored(number)) return ignored;  // As under nohup.
  }
  return exchange_handler(number, handler);
}

void raise_signal(JavaThread& thread, int32_t number) {
  const BlockedScope blocked(thread);  // The handler may be the host's.
  raise(number);
}

constexpr Builtin signal_methods[] = {
    builtin<find_signal>("findSignal0"),
    builtin<handle>("handle0"),
    builtin<raise_signal>("raise0"),
};

}  // namespace

extern const BuiltinClass signal_builtins{"jdk/internal/misc/Signal", signal_methods};

void install_signal_handlers() {
  // The write that caused one of these then fails, and Java throws IOException.
  for (const int number : {SIGPIPE, SIGXFSZ}) take_over_signal(number, leave_to_host);
  if (!options.reduce_signal_usage) exchange_handler(SIGQUIT, dispatched);
  handle_first(SIGBUS, handle_bus_error, earlier_bus_action);
  handle_first(SIGFPE, handle_arithmetic_error, earlier_arithmetic_action);
}

void start_signal_dispatcher(JavaThread& thread) {
  // As on HotSpot, a signal for which Java has a handler is then caught and dropped.
  if (options.reduce_signal_usage) return;
  start_service_thread(thread, "Signal Dispatcher", dispatch_signals);
}

}  // namespace fermata::vm
