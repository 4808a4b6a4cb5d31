// ThreadMXBean: ThreadInfo, deadlocks, processor time and allocated bytes.
#include <algorithm>
#include <unordered_map>

#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "natives/management/thread_snapshot.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/array_copy.hpp"
#include "runtime/invoke/calls.hpp"
#include "safepoints/safepoints.hpp"
#include "support/clocks.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::management {
namespace {

constexpr const char* info_name = "java/lang/management/ThreadInfo";

std::vector<int64_t> ids_in(jobject array) {
  const Ref ids = jni::object_of(array);
  return {ids->elements<int64_t>(), ids->elements<int64_t>() + ids->length};
}

Ref new_thread_info(JavaThread& thread, const ThreadSnapshot* found) {
  static constinit KnownMethod create{
      info_name, "<init>",
      "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ"
      "[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V"};
  constexpr int32_t suspended = 0x100000, in_native = 0x400000;
  if (found == nullptr) return nullptr;
  const ThreadSnapshot& snapshot = *found;
  const std::vector<LockedMonitor>& locked = snapshot.monitors;
  const Root stack(thread, new_stack_trace_elements(thread, snapshot.stack));
  const Root monitors(thread, new_array_of(thread, core.object, locked.size(),
                                           [&](size_t i) { return locked[i].object.get(); }));
  const Root depths(thread, new_array(thread, primitive_array_class(Type::integer), monitors->length));
  std::ranges::transform(locked, depths->elements<int32_t>(), &LockedMonitor::depth);
  const Root synchronizers(thread, new_array_of(thread, core.object, snapshot.synchronizers.size(),
                                                [&](size_t i) { return snapshot.synchronizers[i].get(); }));
  const auto time_of = [](WaitTotals totals) {
    return reports_contention ? to_milliseconds(totals.nanoseconds) : -1;
  };
  // Its monitor is free or its own, so nothing blocks it any more.
  const bool may_enter =
      snapshot.status == ThreadStatus::blocked &&
      (snapshot.lock_owner.is_null() || snapshot.lock_owner.get() == snapshot.thread.get());
  const int32_t state = static_cast<int32_t>(may_enter ? ThreadStatus::runnable : snapshot.status) |
                        (snapshot.is_in_native ? in_native : 0) | (snapshot.is_suspended ? suspended : 0);
  const Handle lock = may_enter ? Handle() : snapshot.lock,
               owner = may_enter ? Handle() : snapshot.lock_owner;
  return create.construct(thread, snapshot.thread, state, lock, owner, snapshot.blocked.count,
                          time_of(snapshot.blocked), snapshot.waited.count, time_of(snapshot.waited), stack,
                          monitors, depths, synchronizers);
}

// With null for each id that is no live thread's. Without ids, every thread. A negative depth has no limit.
jobject dump_threads(JavaThread& thread, jobject java_ids, jboolean monitors, jboolean synchronizers,
                     jint max_depth) {
  static constinit KnownClass info_class{info_name};
  const std::vector<int64_t> ids = java_ids != nullptr ? ids_in(java_ids) : std::vector<int64_t>();
  std::vector<int64_t> sorted_ids = ids;
  std::ranges::sort(sorted_ids);
  const SnapshotRequest request{max_depth < 0 ? SIZE_MAX : max_depth, monitors != 0, synchronizers != 0,
                                java_ids != nullptr ? &sorted_ids : nullptr};
  const std::vector<ThreadSnapshot> snapshots = take_snapshots(thread, "ThreadDump", request);
  const size_t count = java_ids != nullptr ? ids.size() : snapshots.size();
  return jni::new_local(thread, new_array_of(thread, info_class.get(thread), count, [&](size_t i) {
                          return new_thread_info(
                              thread, java_ids != nullptr ? find_snapshot(snapshots, ids[i]) : &snapshots[i]);
                        }));
}

jint thread_infos(JavaThread& thread, jobject ids, jint max_depth, jobject result) {
  const Handle infos = jni::handle_of(dump_threads(thread, ids, false, false, max_depth));
  copy_array(thread, infos, 0, jni::handle_of(result), 0, infos->length);
  return 0;
}

// A Thread[], or null if there are none.
jobject deadlocks(JavaThread& thread, jboolean monitors_only) {
  const std::vector<Handle> all = find_deadlocked_threads(thread, monitors_only);
  if (all.empty()) return nullptr;
  static constinit KnownClass thread_class{"java/lang/Thread"};
  return jni::new_local(thread, new_array_of(thread, thread_class.get(thread), all.size(),
                                             [&](size_t i) { return all[i].get(); }));
}

jobject monitor_deadlocks(JavaThread& thread) { return deadlocks(thread, true); }

// Gives -1 for a Thread that has ended.
using Measure = FunctionRef<int64_t(Handle)>;

// Leaves alone the result for an id that is no live thread's.
void measure_threads(JavaThread& thread, const std::vector<int64_t>& ids, Measure measure,
                     FunctionRef<void(size_t, int64_t)> set_result) {
  std::unordered_multimap<int64_t, size_t> places;
  for (size_t i = 0; i < ids.size(); ++i) places.emplace(ids[i], i);
  const Root live(thread, live_thread_objects(thread));
  for (int32_t i = 0; i < live->length; ++i) {
    const Root target(thread, load_element(live, i));
    const auto [first, last] = places.equal_range(thread_fields::id.get(target));
    for (auto place = first; place != last; ++place) set_result(place->second, measure(target));
    thread.poll();
  }
}

// 0 stands for the calling thread.
jlong measure_one(JavaThread& thread, jlong id, Measure measure) {
  if (id == 0) return measure(Handle(&thread.object));
  jlong result = -1;
  measure_threads(thread, {id}, measure, [&](size_t, int64_t value) { result = value; });
  return result;
}

void measure_many(JavaThread& thread, jobject ids, jobject results, Measure measure) {
  measure_threads(thread, ids_in(ids), measure,
                  [&](size_t i, int64_t value) { jni::object_of(results)->elements<int64_t>()[i] = value; });
}

int64_t cpu_time_of(JavaThread& thread, Handle target, bool with_system_time) {
  const JavaThread* record = attached_record_of(thread, target);
  if (record == nullptr) return -1;
  const clockid_t clock = record->carrier.cpu_clock;
  int64_t time = read_clock(clock);
  // The low two bits of a Linux processor clock say what it counts, and 1 is user time. That is sampled at
  // timer ticks, so it may run ahead of the exact total.
  constexpr clockid_t kind_mask = 3, user_time = 1;
  if (!with_system_time) time = std::min(time, read_clock((clock & ~kind_mask) | user_time));
  // Look again, or the clock might be that of the next thread to use the record.
  return record_of(target) == record ? time : -1;
}

jlong cpu_time(JavaThread& thread, jlong id, jboolean with_system_time) {
  return measure_one(thread, id,
                     [&](Handle target) { return cpu_time_of(thread, target, with_system_time); });
}

void cpu_time_of_many(JavaThread& thread, jobject ids, jobject results, jboolean with_system_time) {
  measure_many(thread, ids, results,
               [&](Handle target) { return cpu_time_of(thread, target, with_system_time); });
}

int64_t allocated_by(Handle target) {
  const JavaThread* record = record_of(target);
  if (record == nullptr) return -1;
  const auto bytes = static_cast<int64_t>(record->carrier.allocation_buffer.sample_bytes_allocated());
  // Look again, or the count might be that of the next thread to use the record.
  return record_of(target) == record ? bytes : -1;
}

jlong allocated_bytes(JavaThread& thread, jlong id) {
  if (id == 0) return static_cast<jlong>(thread.carrier.allocation_buffer.bytes_allocated());
  return measure_one(thread, id, [](Handle target) { return allocated_by(target); });
}

void allocated_bytes_of_many(JavaThread& thread, jobject ids, jobject results) {
  measure_many(thread, ids, results, [](Handle target) { return allocated_by(target); });
}

jlong total_allocated_bytes(JavaThread&) { return static_cast<jlong>(total_bytes_allocated()); }

}  // namespace

void reset_contention_times(JavaThread& thread, int64_t id) {
  // Only a stop may write another thread's statistics.
  stop_the_world(thread, "ResetContentionTimes", [&] {
    for_each_thread([&](JavaThread& target) {
      if (id != 0 && (target.object == nullptr || thread_fields::id.get(target.object) != id)) return;
      for (WaitStatistics* statistics : {&target.waits.blocked, &target.waits.waited})
        statistics->nanoseconds = statistics->since = 0;
    });
  });
}

void add_thread_functions(FunctionTable& table) {
  table.set<thread_infos>(Function::thread_infos);
  table.set<dump_threads>(Function::dump_threads);
  table.set<deadlocks>(Function::deadlocks);
  table.set<monitor_deadlocks>(Function::monitor_deadlocks);
  table.set<cpu_time>(Function::cpu_time);
  table.set<cpu_time_of_many>(Function::cpu_time_of_many);
  table.set<allocated_bytes>(Function::allocated_bytes);
  table.set<allocated_bytes_of_many>(Function::allocated_bytes_of_many);
  table.set<total_allocated_bytes>(Function::total_allocated_bytes);
}

}  // namespace fermata::vm::management
