// The signals that the VM handles itself, and the thread that hands the others to Java.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Before any Java code runs.
void install_signal_handlers();
// Signals that arrive earlier wait for it.
void start_signal_dispatcher(JavaThread& thread);

}  // namespace fermata::vm
