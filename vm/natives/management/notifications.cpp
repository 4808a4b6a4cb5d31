// The Notification Thread, which tells listeners of collections and of pools that cross a threshold. It
// starts when first needed, and looks at thresholds only when a collection happens.
#include "natives/management/function_table.hpp"
#include "natives/management/pools.hpp"
#include "runtime/allocation.hpp"
#include "runtime/boxing.hpp"
#include "runtime/calls.hpp"
#include "runtime/collection_history.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/strings.hpp"
#include "runtime/threads.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::management {
namespace {

// The atomics are written by the program's threads below, and read by the Notification Thread.
struct Watch {
  std::atomic<Object**> sensor{nullptr};  // A global reference to a sun.management.Sensor.
  std::atomic<size_t> threshold{0};       // 0 is off.
  bool is_exceeded = false;
};

constinit Watch usage_watches[pool_count], collection_watches[pool_count];
constinit std::atomic<bool> has_listeners[manager_count];

// A sensor of present usage fires when the threshold is crossed; the other kind at every collection above it.
void update(JavaThread& thread, Watch& watch, const SpaceUsage& usage, bool fires_again) {
  static constexpr const char* holder = "sun/management/Sensor";
  static constinit KnownMethod trigger{holder, "trigger", "(ILjava/lang/management/MemoryUsage;)V"},
      clear{holder, "clear", "(I)V"};
  const Handle sensor(watch.sensor);
  if (sensor.is_null()) return;
  const size_t threshold = watch.threshold;
  const bool was_exceeded = std::exchange(watch.is_exceeded, threshold != 0 && usage.used >= threshold);
  if (watch.is_exceeded && (fires_again || !was_exceeded)) {
    const Root java_usage(thread, new_usage(thread, usage));
    trigger.call(thread, sensor, 1, java_usage);
  } else if (was_exceeded && !watch.is_exceeded) {
    clear.call(thread, sensor, 0);
  }
}

void announce(JavaThread& thread, Manager collector, const CollectionRecord& record) {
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

  const Root bean(thread, bean_of(thread, collector));
  const Root builder(thread, builder_of.call<Ref>(thread, bean));
  const Root before(thread, new_array(thread, usage_array.get(thread), pool_count));
  const Root after(thread, new_array(thread, usage_array.get(thread), pool_count));
  fill_in_usages(thread, before, record.before);
  fill_in_usages(thread, after, record.after);
  const Root attributes(thread, new_array(thread, core.object_array, 1));
  set_element(attributes, 0, box(thread, {Type::integer, Slot::of(1)}));  // GcThreadCount.
  const int64_t end = to_milliseconds(record.ended_at - vm_loaded_at);
  const Root info(thread, new_info.construct(thread, builder, totals_of(record.after, collector).count,
                                             to_milliseconds(record.started_at - vm_loaded_at), end, before,
                                             after, attributes));
  const Root name(thread, new_string(thread, name_of(collector)));
  const Root action(thread, new_string(thread, record.is_full ? "end of major GC" : "end of minor GC"));
  const Root cause(thread, new_string(thread, record.cause));
  send.call(thread, bean, start_time_milliseconds() + end, name, action, cause, info);
}

void report(JavaThread& thread, const CollectionRecord& record) {
  const Manager collector = record.is_full ? full_collector : young_collector;
  for (const Pool pool : {eden, survivor, old}) {
    const SpaceUsage after = usage_of(thread, pool, record.after);
    update(thread, usage_watches[pool], usage_of(thread, pool, record.before), false);
    update(thread, usage_watches[pool], after, false);
    if (manages(collector, pool)) update(thread, collection_watches[pool], after, true);
  }
  if (has_listeners[collector]) announce(thread, collector, record);
}

void report_collections(JavaThread& thread) {
  for (;;) {
    try {
      report(thread, await_next_collection(thread));
    } catch (const JavaException&) {
      // A full heap or a faulty listener costs one notification, and must not cost the later ones.
      take_pending_exception(thread);
    }
  }
}

void ensure_reporting(JavaThread& thread) {
  static constinit std::atomic<bool> is_started{false};  // Pairs only with itself.
  if (is_started.exchange(true)) return;
  follow_collections();
  start_service_thread(thread, "Notification Thread", report_collections);
}

// Each kind of threshold has a high and a low mark, which the JDK always sets to the same value.
enum class Threshold : jint { usage_high = 901, usage_low, collection_high, collection_low };

Watch& watch_of(JavaThread& thread, jobject pool, Threshold kind) {
  return (kind < Threshold::collection_high ? usage_watches : collection_watches)[pool_of(thread, pool)];
}

// The JDK calls this once for each watch.
void set_sensor(JavaThread& thread, jobject pool, Threshold kind, jobject sensor) {
  Watch& watch = watch_of(thread, pool, kind);
  watch.sensor = strong_global_references.add(jni::object_of(sensor));
  ensure_reporting(thread);
}

jlong set_threshold(JavaThread& thread, jobject pool, Threshold kind, jlong bytes) {
  return static_cast<jlong>(watch_of(thread, pool, kind).threshold.exchange(bytes));
}

void set_collector_notifications(JavaThread& thread, jobject collector, jboolean is_on) {
  has_listeners[collector_of(thread, collector)] = is_on;
  ensure_reporting(thread);
}

}  // namespace

void add_notification_functions(FunctionTable& table) {
  table.set<set_sensor>(Function::set_pool_sensor);
  table.set<set_threshold>(Function::set_pool_threshold);
  table.set<set_collector_notifications>(Function::set_collector_notifications);
}

}  // namespace fermata::vm::management
