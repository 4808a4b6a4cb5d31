// Where the rest of the VM starts and ends the flight recorder. commands.hpp has the other way in.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// Before any class is loaded. Fills in the hooks by which the JDK's classes are met; nothing else runs until
// the JDK asks.
void prepare();

// The VM halts, perhaps without the JDK's shutdown hook. Completes the chunk that is being written.
void finish(JavaThread& thread);
// The same as of the last flush, for a crash or for C code that exits. Safe in a signal handler.
void finish_in_emergency();

}  // namespace fermata::vm::recorder
