#include "service/crash/handler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "options/options.hpp"
#include "platform/system.hpp"
#include "service/crash/report.hpp"
#include "support/host_hooks.hpp"
#include "support/invariants.hpp"
#include "support/plain_text.hpp"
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
auto& commands = immortal<std::vector<std::string>>();  // Of -XX:OnError.

[[noreturn]] void die() {
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

void report(const Crash& crash) {
  checked::state = ThreadState::running;  // It reads the heap in whatever state the crash came.
  CrashWriter console(options.reports_crash_to_stdout ? STDOUT_FILENO : STDERR_FILENO);
  write_crash_summary(console, crash);
  if (options.reports_crash_to_stdout || options.reports_crash_to_stderr)
    return write_crash_details(console, crash);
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

// They come from the VM's own options. Unlike system(3), posix_spawn takes no lock.
void run_commands() {
  const CrashWriter console(STDERR_FILENO);
  for (const std::string& command : commands) {
    console.print("#   Executing /bin/sh -c \"{}\" ...\n", command);
    const char* const arguments[] = {"sh", "-c", command.c_str(), nullptr};
    pid_t shell = 0;
    if (posix_spawn(&shell, "/bin/sh", nullptr, nullptr, const_cast<char* const*>(arguments), environ) != 0) {
      console.print("#   The shell could not be started\n");
      continue;
    }
    while (waitpid(shell, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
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
  alarm(0);
  run_commands();  // A command may be a tool that needs the files.
  clean_up_files();
  if (number != SIGABRT || is_exhausted || is_vm_aborting()) run_abort_hook();
  // A limit is no defect, and a core dump would show nothing.
  if (is_exhausted || !options.dumps_core) _exit(1);
  die();
}

}  // namespace

void install_crash_handler(void (*clean_up)()) {
  clean_up_files = clean_up;
  vm_process = getpid();
  report_paths = {with_process_id(options.error_file), with_process_id("/tmp/hs_err_pid%p.log")};
  for (const std::string_view command : split(options.crash_commands, ";\n"))
    commands.push_back(with_process_id(std::string(command)));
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
