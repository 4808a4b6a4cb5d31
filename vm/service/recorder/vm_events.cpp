#include "service/recorder/vm_events.hpp"

#include "options/options.hpp"
#include "service/recorder/descriptions.hpp"
#include "service/recorder/event.hpp"
#include "service/recorder/periodic_events.hpp"
#include "service/recorder/sampler.hpp"
#include "threads/recorder_events.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::recorder {
namespace {

constinit EventKind thread_start{"jdk.ThreadStart"}, thread_end{"jdk.ThreadEnd"},
    thread_sleep{"jdk.ThreadSleep"}, thread_park{"jdk.ThreadPark"}, monitor_enter{"jdk.JavaMonitorEnter"},
    monitor_wait{"jdk.JavaMonitorWait"}, thread_pinned{"jdk.VirtualThreadPinned"};
constinit EventKind garbage_collection{"jdk.GarbageCollection"},
    young_collection{"jdk.YoungGarbageCollection"}, old_collection{"jdk.OldGarbageCollection"},
    pause_phase{"jdk.GCPhasePause"}, concurrent_phase{"jdk.GCPhaseConcurrent"},
    heap_summary{"jdk.GCHeapSummary"}, allocation_stall{"jdk.ZAllocationStall"};
constinit EventKind safepoint_begin{"jdk.SafepointBegin"},
    safepoint_synchronization{"jdk.SafepointStateSynchronization"}, safepoint_cleanup{"jdk.SafepointCleanup"},
    safepoint_end{"jdk.SafepointEnd"}, vm_operation{"jdk.ExecuteVMOperation"};

constinit KnownField<Ref> park_blocker{"java/lang/Thread", "parkBlocker"};

constexpr int64_t not_applicable = INT64_MIN;  // Tools show it so.

uint64_t describe_class_of(Ref object) { return object != nullptr ? describe_class(object->klass()) : 0; }
uint64_t describe_holder_of(uint32_t lock_id) {
  return lock_id != 0 ? describe_thread(thread_with_lock_id(lock_id)) : 0;
}

// Tools tell monitors apart by their addresses. An object's changes when it moves.
uintptr_t address_of(Ref object) { return reinterpret_cast<uintptr_t>(object.get()); }

// A virtual thread that has left its carrier for a wait has no frames on the stack when it comes back.
void note_pinning(const JavaThread& thread, Interval interval, std::string_view operation) {
  const ContinuationEntry* entry = virtual_thread_entry(thread.stack);
  if (entry == nullptr || thread.stack.top_frame == entry->frame ||
      !thread_pinned.is_wanted(interval.duration()))
    return;
  commit(thread_pinned.id(), thread, interval,
         {{"blockingOperation", operation},
          {"pinnedReason", thread.stack.pins != 0 ? "In critical section" : "Native or VM frame on stack"},
          {"carrierThread", describe_thread(thread.object)}});
}

void summarize_heap(const JavaThread& thread, int64_t number, std::string_view when, int64_t time,
                    SpaceUsage usage) {
  // The heap is no single range, so it is shown as one that starts at 0.
  commit_if_wanted(heap_summary, thread, Interval::at(time),
                   {{"gcId", number},
                    {"when", when},
                    {"committedEnd", usage.committed},
                    {"committedSize", usage.committed},
                    {"reservedEnd", options.max_heap_size},
                    {"reservedSize", options.max_heap_size},
                    {"heapUsed", usage.used}});
}

class Listener final : public RecorderEvents {
  Parentage starting_thread(JavaThread& parent) override {
    if (!thread_start.is_wanted()) return {};
    return {describe_running_thread(parent),
            thread_start.chosen().has_stack_trace ? describe_stack(parent) : 0};
  }

  void thread_started(JavaThread& thread, Parentage parentage) override {
    describe_new_thread(thread);
    commit_if_wanted(thread_start, thread, Interval::now(),
                     {{"stackTrace", parentage.stack_trace},
                      {"thread", describe_thread(thread.object)},
                      {"parentThread", parentage.thread}});
  }

  void thread_ending(JavaThread& thread) override {
    if (!is_excluded(thread))
      return commit_if_wanted(thread_end, thread, Interval::now(),
                              {{"thread", describe_thread(thread.object)}});
    set_excluded(thread_fields::id.get(thread.object), false);
  }

  // Later releases commit this event in Java, and leave the VM no such kind.
  void slept(JavaThread& thread, int64_t start, int64_t milliseconds) override {
    commit_if_wanted(thread_sleep, thread, Interval::since(start), {{"time", milliseconds}});
  }

  void parked(JavaThread& thread, int64_t start, bool is_absolute, int64_t time) override {
    const Interval interval = Interval::since(start);
    note_pinning(thread, interval, "LockSupport.park");
    if (!thread_park.is_wanted(interval.duration())) return;
    const Ref blocker = park_blocker.get(thread.current_object);
    commit(thread_park.id(), thread, interval,
           {{"parkedClass", describe_class_of(blocker)},
            {"timeout", !is_absolute && time != 0 ? time : not_applicable},
            {"until", is_absolute ? time : not_applicable},
            {"address", address_of(blocker)}});
  }

  void entered_monitor(JavaThread& thread, int64_t start, Ref object, uint32_t previous_owner) override {
    const Interval interval = Interval::since(start);
    note_pinning(thread, interval, "Contended monitor enter");
    if (!monitor_enter.is_wanted(interval.duration())) return;
    commit(monitor_enter.id(), thread, interval,
           {{"monitorClass", describe_class_of(object)},
            {"previousOwner", describe_holder_of(previous_owner)},
            {"address", address_of(object)}});
  }

  void waited_on_monitor(JavaThread& thread, int64_t start, Ref object, int64_t timeout,
                         uint32_t notifier) override {
    const Interval interval = Interval::since(start);
    note_pinning(thread, interval, "Object.wait");
    const bool is_recorders_own = object->klass()->name.starts_with("jdk/jfr/internal/");
    if (!monitor_wait.is_wanted(interval.duration()) || is_recorders_own) return;
    commit(monitor_wait.id(), thread, interval,
           {{"monitorClass", describe_class_of(object)},
            {"notifier", describe_holder_of(notifier)},
            {"timeout", timeout},
            {"timedOut", notifier == 0 && timeout != 0 && to_milliseconds(interval.duration()) >= timeout},
            {"address", address_of(object)}});
  }

  void waited_for_memory(JavaThread& thread, int64_t start, size_t size, bool is_stall) override {
    const Interval interval = Interval::since(start);
    if (!allocation_stall.is_wanted(interval.duration())) return;
    commit(is_stall ? allocation_stall.id() : allocation_assist_id, thread, interval, {{"size", size}});
  }

  void collected(JavaThread& thread, const Collection& collection) override {
    const Interval interval = Interval::since(collection.start);
    summarize_heap(thread, collection.number, "Before GC", interval.start, collection.before);
    summarize_heap(thread, collection.number, "After GC", interval.end, collection.after);
    commit_if_wanted(collection.kind == Collection::young ? young_collection : old_collection, thread,
                     interval, {{"gcId", collection.number}});
    commit_if_wanted(garbage_collection, thread, interval,
                     {{"gcId", collection.number},
                      {"name", collector_names[collection.kind]},
                      {"cause", collection.cause},
                      {"sumOfPauses", collection.paused},
                      {"longestPause", collection.longest_pause}});
  }

  void ran_collection_phase(JavaThread& thread, int64_t number, std::string_view name, int64_t start,
                            int64_t end, bool is_pause) override {
    // The log's name of a phase goes on with details, which would keep tools from grouping it with its like.
    name = name.substr(0, name.find_first_of("(0123456789"));
    if (name.ends_with(' ')) name.remove_suffix(1);
    commit_if_wanted(is_pause ? pause_phase : concurrent_phase, thread, {start, end},
                     {{"gcId", number}, {"name", name}});
  }

  void stop_ended(JavaThread& requester, const fermata_stop_record& stop) override {
    const auto after = [](Interval earlier, uint64_t duration) {
      return Interval{earlier.end, earlier.end + static_cast<int64_t>(duration)};
    };
    const Interval reaching = after(Interval::at(static_cast<int64_t>(stop.requested_at_ns)), stop.reach_ns),
                   cleaning = after(reaching, stop.cleanup_ns),
                   operating = after(cleaning, stop.operation_ns);
    const FieldValues values = {{"safepointId", stop.number},
                                {"totalThreadCount", thread_counts().live},
                                {"initialThreadCount", stop.threads_armed},
                                {"iterations", 1}};
    commit_if_wanted(safepoint_begin, requester, {reaching.start, cleaning.end}, values);
    commit_if_wanted(safepoint_synchronization, requester, reaching, values);
    commit_if_wanted(safepoint_cleanup, requester, cleaning, values);
    commit_if_wanted(safepoint_end, requester, after(operating, stop.leave_ns), values);
    if (!vm_operation.is_wanted(operating.duration())) return;
    commit(vm_operation.id(), requester, operating,
           {{"operation", stop.reason},
            {"safepoint", true},
            {"blocking", true},
            {"caller", describe_running_thread(requester)},
            {"safepointId", stop.number}});
  }

  void arrived_late(const JavaThread& thread, const fermata_stop_record& stop, int64_t wait) override {
    if (!safepoint_begin.is_wanted() && !vm_operation.is_wanted()) return;
    const auto arrival = static_cast<int64_t>(stop.requested_at_ns + stop.reach_ns);
    commit(late_thread_id, thread, {arrival - wait, arrival},
           {{"operation", stop.reason},
            {"safepointId", stop.number},
            {"descheduled", stop.last_thread_activity == FERMATA_ACTIVITY_OFF_CPU}});
  }

  void complete_sample(JavaThread& thread) override { complete_execution_sample(thread); }
};

constinit Listener listener;

}  // namespace

// Pairs with the load in active_recorder.
void listen_to_vm(bool listens) {
  listening_recorder.store(listens ? &listener : nullptr, std::memory_order_release);
}

}  // namespace fermata::vm::recorder
