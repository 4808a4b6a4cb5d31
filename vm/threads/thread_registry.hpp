// The records of the threads that are alive, and their stacks.
//
// The list changes only in the running state, so a stop sees it whole.
#pragma once

#include <span>

#include "threads/handles.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm {

// Start-up sets both, before any thread attaches.
inline constinit fermata_domain* safepoint_domain = nullptr;
inline constinit const void* jni_functions_of_new_threads = nullptr;

// A record with a Java stack, not yet listed. Null without memory.
JavaThread* new_thread_record(size_t java_stack_size);
// The record must not be listed or attached.
void recycle_thread_record(JavaThread& thread);

// An ExecutionStack::lock_id for a virtual thread. 0 if none is left.
uint32_t take_lock_id();
// No lock word may name it as the holder.
void give_back_lock_id(uint32_t id);
// Whether one more unmounted virtual thread may keep an id.
bool has_lock_ids_to_spare();

// On the thread itself: attaches to the library and enters the running state.
fermata_status bind_current_thread(JavaThread& thread);
void unbind_current_thread(JavaThread& thread);

// In the running state.
void list_thread(JavaThread& thread);
// Once a listed thread has its object, and is_daemon is final. Returns the peak count as it was.
int32_t count_thread(JavaThread& thread);
// Before Java can see that the thread has ended. The VM may end at its next safepoint.
void uncount_thread(JavaThread& thread);
// Takes a thread that never ran out of the total and the peak too.
void forget_failed_start(int32_t earlier_peak);
void unlist_thread(JavaThread& thread);
// Calls `use`, which must reach no safepoint, if a listed thread has this Carrier::mutator_id.
void with_listed_thread(fermata_thread_id id, FunctionRef<void(const JavaThread&)> use);
// The same for each listed thread, while they run.
void for_each_running_thread(FunctionRef<void(const JavaThread&)> use);
// By all threads, those that have ended too.
uint64_t total_bytes_allocated();
// Calls `use`, which must reach no safepoint, for each listed thread, and polls between every few. So it may
// miss a thread, or see one twice, when others end meanwhile.
void survey_listed_threads(const JavaThread& thread, FunctionRef<void(const JavaThread&)> use);
// The java.lang.Thread with this ExecutionStack::lock_id, or null.
Ref thread_with_lock_id(uint32_t lock_id);

// During a stop.
std::span<JavaThread* const> listed_threads();

// Without a stop or the lock, either of which a crashed thread might wait for forever. The list may change
// meanwhile, so the caller must survive a fault.
std::span<JavaThread* const> listed_threads_for_crash_report();

// During a stop: every attached thread. One that is still starting has no object.
void for_each_thread(FunctionRef<void(JavaThread&)> visit);

// The java.lang.Thread of each thread that Java sees, as local references of `thread`.
std::vector<Handle> counted_thread_objects(JavaThread& thread);

// Gives the calling thread a record, in the running state but with no java.lang.Thread. Null without memory.
JavaThread* attach_current_thread(size_t java_stack_size);
// The name that the kernel shows.
void name_current_thread(const std::string& name);

struct ThreadCounts {
  int32_t live = 0, daemons = 0, peak = 0;
  int64_t started = 0;
};

ThreadCounts thread_counts();
void reset_peak_thread_count();
// Until the caller is the last thread that is no daemon.
void await_other_non_daemon_threads(JavaThread& thread);

}  // namespace fermata::vm
