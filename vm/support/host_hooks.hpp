// The functions that a host program may pass to JNI_CreateJavaVM as the options "vfprintf", "exit" and
// "abort".
#pragma once

#include <csignal>
#include <cstdarg>
#include <cstdio>

namespace fermata::vm {

// Null unless given. They are set before the VM has a second thread.
struct HostHooks {
  int (*print)(FILE* stream, const char* format, va_list arguments) = nullptr;  // In place of vfprintf.
  void (*exit)(int status) = nullptr;                                           // Before Runtime.halt exits.
  void (*abort)() = nullptr;  // Before the VM gives up, and after its report.
};
inline constinit HostHooks host_hooks;

// Calls the hook only the first time, since it may itself crash. Safe in a signal handler.
void run_abort_hook();

// std::abort, after the abort hook.
[[noreturn]] void abort_vm();

// As long as this handles SIGABRT, abort_vm leaves the hook to it, because the hook need not return.
inline void (*crash_reporter)(int, siginfo_t*, void*) = nullptr;
// Tells abort_vm's SIGABRT from that of other code, which is no business of the hook.
bool is_vm_aborting();

}  // namespace fermata::vm
