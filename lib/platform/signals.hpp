// Signal handlers that share their signal with whatever the host had installed.
// The caller serializes retaining and releasing.
#pragma once

#include <csignal>

namespace fermata::internal {

// True if the signal was the library's. Otherwise it goes on to the previous handler.
using SignalFilter = bool (*)(int signal, const siginfo_t& info, ucontext_t& context);

// Can the signal be caught, and is it never the report of a fault?
bool is_usable_for_preemption(int signal);
// Did OsThread::send_signal or a SignalTimer send this?
bool is_preemption(const siginfo_t& info);

// The first use of a signal installs its handler, and the last release restores the previous one.
bool retain_handler(int signal, SignalFilter filter);
void release_handler(int signal);

}  // namespace fermata::internal
