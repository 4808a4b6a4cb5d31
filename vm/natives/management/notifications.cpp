// The Notification Thread, which tells listeners of collections and of pools that cross a threshold. It
// starts when first needed. Allocation never looks at a threshold, so while one is set on the present usage
// of a pool, the thread also looks between collections.
#include <algorithm>

#include "collector/generational_collector.hpp"
#include "natives/management/function_table.hpp"
#include "natives/management/pools.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::management {
namespace {

// The atomics are written by the program's threads below, and read by the Notification Thread.
struct Watch {
  std::atomic<Object**> sensor{nullptr};  // A global reference to a sun.management.Sensor.
  std::atomic<size_t> threshold{0};       // 0 is off.
  std::atomic<int64_t> set_at{0};         // Monotonic nanoseconds. It does not apply to what came before.
  bool is_exceeded = false;
};

constexpr int64_t nanoseconds_between_looks = 20'000'000;

enum class Watched : uint8_t { present_usage, usage_after_collection };

constinit Watch watches[2][pools::count];                                        // By Watched.
constinit std::atomic<int64_t> listening_since[2] = {no_deadline, no_deadline};  // By Generation.

// A sensor of present usage fires when the threshold is crossed; the other kind at every collection above it.
void update(JavaThread& thread, Watched watched, MemoryPool pool, const SpaceUsage& usage,
            int64_t measured_at) {
  static constexpr const char* holder = "sun/management/Sensor";
  static constinit KnownMethod trigger{holder, "trigger", "(ILjava/lang/management/MemoryUsage;)V"},
      clear{holder, "clear", "(I)V"};
  Watch& watch = watches[static_cast<size_t>(watched)][pool];
  const Handle sensor(watch.sensor);
  const size_t threshold = watch.threshold;
  if (sensor.is_null() || measured_at < watch.set_at) return;
  const bool was_exceeded = std::exchange(watch.is_exceeded, threshold != 0 && usage.used >= threshold);
  if (watch.is_exceeded && (watched == Watched::usage_after_collection || !was_exceeded)) {
    const Root java_usage(thread, new_usage(thread, pool, usage));
    trigger.call(thread, sensor, 1, java_usage);
  } else if (was_exceeded && !watch.is_exceeded) {
    clear.call(thread, sensor, 0);
  }
}

void update_present_usages(JavaThread& thread, const PoolUsages& usages, int64_t measured_at) {
  for (uint8_t pool = 0; pool < pools::count; ++pool)
    update(thread, Watched::present_usage, static_cast<MemoryPool>(pool), usages[pool], measured_at);
}

void announce(JavaThread& thread, const CollectionRecord& record) {
  static constexpr const char* holder = "com/sun/management/internal/GarbageCollectorExtImpl";
  static constinit KnownClass usage_array{"[Ljava/lang/management/MemoryUsage;"};
  static constinit KnownMethod builder_of{holder, "getGcInfoBuilder",
                                          "()Lcom/sun/management/internal/GcInfoBuilder;"};
  static constinit KnownMethod new_info{
      "com/sun/management/GcInfo", "<init>",
      "(Lcom/sun/management/internal/GcInfoBuilder;JJJ"
      "[Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;"
      "[Ljava/lang/Object;)V"};
  static constinit KnownMethod send{
      holder, "createGCNotification",
      "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V"};

  const Generation collector = record.generation();
  const Root bean(thread, bean_of(thread, collector));
  const Root builder(thread, builder_of.call<Ref>(thread, bean));
  const Root before(thread, new_array(thread, usage_array.get(thread), pool_count));
  const Root after(thread, new_array(thread, usage_array.get(thread), pool_count));
  fill_in_usages(thread, before, record.before);
  fill_in_usages(thread, after, record.after);
  const Root attributes(thread, new_array(thread, core.object_array, 1));
  set_element(attributes, 0, box(thread, {Type::integer, Slot::of(collector_thread_count())}));
  const int64_t end = to_milliseconds(record.ended_at - vm_loaded_at);
  const Root info(thread, new_info.construct(thread, builder, record.totals.count,
                                             to_milliseconds(record.started_at - vm_loaded_at), end, before,
                                             after, attributes));
  const Root name(thread, new_string(thread, name_of(collector)));
  const Root action(thread,
                    new_string(thread, collector == Generation::old ? "end of major GC" : "end of minor GC"));
  const Root cause(thread, new_string(thread, record.cause));
  send.call(thread, bean, start_time_milliseconds() + end, name, action, cause, info);
}

void report(JavaThread& thread, const CollectionRecord& record) {
  // A cycle's `before` is older than the young collections during its sweep, which have been reported.
  if (record.collected != Collected::old) update_present_usages(thread, record.before, record.started_at);
  update_present_usages(thread, record.after, record.ended_at);
  for (const MemoryPool pool : {pools::eden, pools::survivor, pools::old}) {
    if (record.has_collected(pool))
      update(thread, Watched::usage_after_collection, pool, record.after[pool], record.ended_at);
  }
  if (record.ended_at >= listening_since[static_cast<size_t>(record.generation())]) announce(thread, record);
}

bool is_present_usage_watched() {
  return std::ranges::any_of(watches[static_cast<size_t>(Watched::present_usage)],
                             [](const Watch& watch) { return watch.threshold != 0; });
}

void report_next(JavaThread& thread) {
  if (const std::optional<CollectionRecord> record = java_collector.history().take_next())
    return report(thread, *record);
  // No stop has come since the look at the queue, so this is later than all that has been reported.
  const int64_t now = monotonic_nanoseconds();
  update_present_usages(thread, java_collector.pools().measure(), now);
  java_collector.history().await_next(
      thread, is_present_usage_watched() ? now + nanoseconds_between_looks : no_deadline);
}

void report_collections(JavaThread& thread) {
  for (;;) {
    try {
      report_next(thread);
    } catch (const JavaException&) {
      // A full heap or a faulty listener costs one notification, and must not cost the later ones.
      take_pending_exception(thread);
    }
  }
}

void ensure_reporting(JavaThread& thread) {
  static constinit std::atomic<bool> is_started{false};  // Pairs only with itself.
  java_collector.history().follow();
  if (is_started.exchange(true)) return;
  start_service_thread(thread, "Notification Thread", report_collections);
}

// Each kind of threshold has a high and a low mark, which the JDK always sets to the same value.
enum class Threshold : jint { usage_high = 901, usage_low, collection_high, collection_low };

Watch& watch_of(JavaThread& thread, jobject pool, Threshold kind) {
  const MemoryPool index = pool_of(thread, pool);
  if (index == native_heap) throw_new(thread, errors::unsupported_operation, "this pool has no thresholds");
  const Watched watched =
      kind < Threshold::collection_high ? Watched::present_usage : Watched::usage_after_collection;
  return watches[static_cast<size_t>(watched)][index];
}

// The JDK calls this once for each watch.
void set_sensor(JavaThread& thread, jobject pool, Threshold kind, jobject sensor) {
  Watch& watch = watch_of(thread, pool, kind);
  watch.sensor = strong_global_references.add(jni::object_of(sensor));
  ensure_reporting(thread);
}

jlong set_threshold(JavaThread& thread, jobject pool, Threshold kind, jlong bytes) {
  Watch& watch = watch_of(thread, pool, kind);
  watch.set_at = monotonic_nanoseconds();
  const size_t earlier = watch.threshold.exchange(bytes);
  java_collector.history().wake_follower();
  return static_cast<jlong>(earlier);
}

void set_collector_notifications(JavaThread& thread, jobject collector, jboolean is_on) {
  listening_since[static_cast<size_t>(collector_of(thread, collector))] =
      is_on ? monotonic_nanoseconds() : no_deadline;
  ensure_reporting(thread);
}

}  // namespace

void add_notification_functions(FunctionTable& table) {
  table.set<set_sensor>(Function::set_pool_sensor);
  table.set<set_threshold>(Function::set_pool_threshold);
  table.set<set_collector_notifications>(Function::set_collector_notifications);
}

}  // namespace fermata::vm::management
