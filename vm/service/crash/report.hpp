// What a crash report says.
#pragma once

#include <csignal>

#include "service/crash/writer.hpp"

namespace fermata::vm::service {

struct Crash {
  const siginfo_t& signal;
  const ucontext_t& context;
};

// The signal, the thread, the place, the time and the build.
void write_crash_summary(CrashWriter& out, const Crash& crash);
// The stacks, the processor's state, the threads' states, the last stops and the surroundings.
void write_crash_details(CrashWriter& out, const Crash& crash);

// Whether the calling thread is aborting because nothing catches std::bad_alloc.
bool is_out_of_native_memory();

}  // namespace fermata::vm::service
