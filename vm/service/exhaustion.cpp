#include "service/exhaustion.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "options/options.hpp"
#include "service/agents/agents.hpp"
#include "service/heap_inspection/heap_reports.hpp"
#include "support/console.hpp"
#include "support/host_hooks.hpp"
#include "support/plain_text.hpp"
#include "threads/states.hpp"

namespace fermata::vm::service {
namespace {

// The commands come from the VM's own options, and nothing of the program's goes into them.
void run_commands(std::string_view message) {
  if (options.out_of_memory_commands.empty()) return;
  print_at_once(fmt::format("#\n# java.lang.OutOfMemoryError: {}\n", message));
  for (const std::string_view pattern : split(options.out_of_memory_commands, ";\n")) {
    const std::string command = with_process_id(std::string(pattern));
    print_at_once(fmt::format("#   Executing /bin/sh -c \"{}\"...\n", command));
    if (std::system(command.c_str()) < 0)
      print_warning(fmt::format("cannot start the shell: {}", std::strerror(errno)));
  }
}

// A thread that threw its error meanwhile could print it, or end the process with another status. But if
// there are commands it must go on, because one of them may be a tool that waits for this thread's answer.
void await_exit_if_imminent(JavaThread& thread) {
  if (!options.crash_on_out_of_memory && !options.exit_on_out_of_memory) return;
  if (!options.out_of_memory_commands.empty()) return;
  const BlockedScope blocked(thread);
  for (;;) pause();
}

}  // namespace

void report_exhaustion(JavaThread& thread, std::string_view message, void (*clean_up)()) {
  dump_heap_after_exhaustion(thread, message);
  jvmti::report_exhausted_memory(thread, message);
  // The rest is for the first thread only, so that no other ends the process while the commands run.
  static std::atomic<bool> has_reported{false};  // Pairs with itself in other threads that run out.
  if (has_reported.exchange(true)) return await_exit_if_imminent(thread);
  const BlockedScope blocked(thread);
  run_commands(message);
  if (options.crash_on_out_of_memory) {
    print_at_once(fmt::format("Aborting due to java.lang.OutOfMemoryError: {}\n", message));
    abort_vm();
  }
  if (options.exit_on_out_of_memory) {
    print_at_once(fmt::format("Terminating due to java.lang.OutOfMemoryError: {}\n", message));
    constexpr int out_of_memory_status = 3;  // HotSpot's, which scripts test for.
    clean_up();
    _exit(out_of_memory_status);
  }
}

}  // namespace fermata::vm::service
