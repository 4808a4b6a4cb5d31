#include "service/crash/handler.hpp"

#include <fcntl.h>

#include <array>
#include <atomic>

#include "options/options.hpp"
#include "platform/system.hpp"
#include "service/crash/report.hpp"
#include "support/host_hooks.hpp"
#include "support/invariants.hpp"
#include "threads/host_signals.hpp"

namespace fermata::vm::service {
namespace {

constexpr int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
// The dynamic linker's lock, for one, may be held by a thread that never lets go.
constexpr unsigned most_seconds_to_report = 20;

constinit std::atomic<pid_t> reporter{0};  // Pairs with itself in other threads that crash.
void (*clean_up_files)() = nullptr;
constinit pid_t vm_process = 0;
auto& report_paths = immortal<std::array<std::string, 2>>();

[[noreturn]] void die() {
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

void report(const Crash& crash) {
  checked::state = ThreadState::running;  // It reads the heap in whatever state the crash came.
  CrashWriter console(STDERR_FILENO);
  write_crash_summary(console, crash);
  for (const std::string& path : report_paths) {
    // Anybody may have put a link in the shared folder.
    const int mode = &path == &report_paths.back() ? O_EXCL : O_TRUNC;
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0600);
    if (file < 0) continue;
    console.print("# Report: {}\n", path);
    CrashWriter out(file);
    write_crash_summary(out, crash);
    return write_crash_details(out, crash);
  }
  write_crash_details(console, crash);
}

void handle_crash(int number, siginfo_t* signal, void* context) {
  if (reporter != gettid() && pass_to_host(number, signal, context)) return;
  if (getpid() != vm_process) die();  // A child that C code has forked must not remove the VM's files.
  if (pid_t first = 0; !reporter.compare_exchange_strong(first, gettid())) {
    // Another thread's report ends the process. The reporter itself is here for a fault within its report.
    while (first != gettid()) pause();
    CrashWriter::abandon_attempt();
    die();
  }
  std::signal(SIGALRM, [](int) { die(); });
  alarm(most_seconds_to_report);
  // A handler that has passed the signal on may have left it blocked.
  sigset_t faults;
  sigemptyset(&faults);
  for (const int fault : fatal_signals) sigaddset(&faults, fault);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  const bool is_exhausted = is_out_of_native_memory();
  report({*signal, *static_cast<ucontext_t*>(context)});
  clean_up_files();
  alarm(0);
  if (number != SIGABRT || is_exhausted || is_vm_aborting()) run_abort_hook();
  if (is_exhausted) _exit(1);  // A limit is no defect, and a core dump would show nothing.
  die();
}

}  // namespace

void install_crash_handler(void (*clean_up)()) {
  clean_up_files = clean_up;
  vm_process = getpid();
  report_paths = {with_process_id(options.error_file), with_process_id("/tmp/hs_err_pid%p.log")};
  crash_reporter = handle_crash;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) take_over_signal(number, handle_crash);
  // The VM does not need this one, so a host that handles it keeps it.
  struct sigaction action = {};
  if (sigaction(SIGABRT, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_sigaction = handle_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGABRT, &action, nullptr);
}

}  // namespace fermata::vm::service
