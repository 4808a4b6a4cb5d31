// Sharing signals with the program that hosts the VM, and with its libraries.
#pragma once

#include <csignal>

namespace fermata::vm {

using SignalHandler = void (*)(int, siginfo_t*, void*);

// Installs a handler that is to call pass_to_host for what is not the VM's business. It leaves the signal
// unblocked.
void take_over_signal(int number, SignalHandler handler);

// Puts another handler in front of the one that has taken the signal over, which it finds in `earlier`.
void handle_first(int number, SignalHandler handler, struct sigaction& earlier);

// Calls the host's handler, as the kernel would have. False if the host has none.
bool pass_to_host(int number, siginfo_t* info, void* context);

// Once all handlers are installed. If the JDK's libjsig is loaded, it from then on keeps the VM's handlers in
// place, and a handler that other code installs becomes the host's.
void register_with_libjsig();

// For a thread that attaches. The kernel kills a process whose thread blocks a fault.
void unblock_vm_signals();
// Blocks again what that has unblocked.
void restore_blocked_signals();

}  // namespace fermata::vm
