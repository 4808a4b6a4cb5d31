// What the log says about stops: their times, and who delayed them.
#pragma once

#include <span>
#include <string>

#include "threads/java_thread.hpp"

namespace fermata::vm {

// The library's stop listener. It and the next keep their lines for this thread's write_stop_lines.
void note_stop(const fermata_stop_record* stop, void* unused);
// First thing in a stop: blames the last thread to arrive, if the stop was slow, in the log and in
// culprits.hpp. An attempt that has timed out makes `earlier_wait` nanoseconds part of it.
void note_arrival(uint64_t earlier_wait);
void write_stop_lines(JavaThread& thread);

// For -XX:+SafepointTimeout, in the running state.
void report_late_threads(JavaThread& thread, std::span<const fermata_thread_id> late);

// Neither reaches a safepoint. The second is for a thread that stands still, and gives
// " at pkg.Class.method(File.java:12)" or nothing.
std::string describe_name(const JavaThread& thread);
std::string describe_place(const JavaThread& thread);

// In no order, and with a number of 0 where there is none. Another thread may be writing one, so this is only
// for the report of a crash.
std::span<const fermata_stop_record> recent_stops();

}  // namespace fermata::vm
