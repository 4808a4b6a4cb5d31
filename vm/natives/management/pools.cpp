// MemoryMXBean, MemoryPoolMXBean and GarbageCollectorMXBean.
//
// The names are those of HotSpot's serial collector, which has the same shape, and by which monitoring
// libraries tell young from old.
#include "natives/management/pools.hpp"

#include <malloc.h>

#include <algorithm>

#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "runtime/calls.hpp"
#include "runtime/class_loading.hpp"
#include "runtime/collection_history.hpp"
#include "runtime/strings.hpp"
#include "support/clocks.hpp"
#include "support/options.hpp"

namespace fermata::vm::management {
namespace {

constexpr std::string_view pool_names[] = {"Eden Space", "Survivor Space", "Tenured Gen", "Native Heap"};
constexpr std::string_view manager_names[] = {"Copy", "MarkSweepCompact", "Native Allocator"};
constexpr Space heap_spaces[] = {&HeapStatistics::eden, &HeapStatistics::survivor, &HeapStatistics::old};
constexpr size_t undefined = SIZE_MAX;  // -1 in Java.

// Global references, each set once. The accesses pair with the exchange in publish().
using BeanCell = std::atomic<Object**>;
constinit BeanCell pool_beans[pool_count], manager_beans[manager_count];

Ref publish(BeanCell& cell, Ref bean) {
  Object** reference = strong_global_references.add(bean);
  Object** earlier = nullptr;
  if (!cell.compare_exchange_strong(earlier, reference)) strong_global_references.remove(reference);
  return *cell.load();
}

size_t index_of(JavaThread& thread, std::span<const BeanCell> cells, jobject bean) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != nullptr && *cells[i] == jni::object_of(bean)) return i;
  }
  throw_new(thread, errors::illegal_argument, "not a memory pool or collector of this VM");
}

using management::bean_of;

Ref bean_of(JavaThread& thread, Pool pool) {
  static constinit KnownMethod create{"sun/management/MemoryPoolImpl", "<init>", "(Ljava/lang/String;ZJJ)V"};
  if (pool_beans[pool] != nullptr) return *pool_beans[pool];
  constexpr int64_t unsupported = -1, unset = 0;
  const bool is_heap = pool != native_heap;
  const Root name(thread, new_string(thread, pool_names[pool]));
  // Young spaces fill up by design, so a threshold on their present usage would say nothing.
  return publish(pool_beans[pool], create.construct(thread, name, is_heap, pool == old ? unset : unsupported,
                                                    is_heap ? unset : unsupported));
}

template <typename Kind>
jobject new_bean_array(JavaThread& thread, const KnownClass& element, Kind count,
                       FunctionRef<bool(Kind)> is_wanted) {
  std::vector<Kind> wanted;
  for (uint8_t i = 0; i < count; ++i) {
    if (is_wanted(static_cast<Kind>(i))) wanted.push_back(static_cast<Kind>(i));
  }
  return jni::new_local(thread, new_array_of(thread, element.get(thread), wanted.size(),
                                             [&](size_t i) { return bean_of(thread, wanted[i]); }));
}

// Each gives all for null.
jobject pools(JavaThread& thread, jobject manager) {
  static constinit KnownClass element{"java/lang/management/MemoryPoolMXBean"};
  return new_bean_array<Pool>(thread, element, pool_count, [&](Pool pool) {
    return manager == nullptr ||
           manages(static_cast<Manager>(index_of(thread, manager_beans, manager)), pool);
  });
}

jobject managers(JavaThread& thread, jobject pool) {
  static constinit KnownClass element{"java/lang/management/MemoryManagerMXBean"};
  return new_bean_array<Manager>(thread, element, manager_count, [&](Manager manager) {
    return pool == nullptr || manages(manager, pool_of(thread, pool));
  });
}

// The most that any measurement has seen. Pairs only with itself.
constinit std::atomic<size_t> native_peak{0};

// Classes, translated methods and direct buffers all live there.
SpaceUsage measure_native_heap(JavaThread& thread) {
  const BlockedScope blocked(thread);  // The allocator walks its free lists.
  const struct mallinfo2 heap = mallinfo2();
  const size_t used = heap.uordblks + heap.hblkhd;
  size_t peak = native_peak;
  while (peak < used && !native_peak.compare_exchange_weak(peak, used)) {
  }
  return {.used = used,
          .committed = heap.arena + heap.hblkhd,
          .max = undefined,
          .peak_used = std::max(peak, used)};
}

Ref new_usage(JavaThread& thread, size_t initial, const SpaceUsage& usage) {
  static constinit KnownMethod create{"java/lang/management/MemoryUsage", "<init>", "(JJJJ)V"};
  const size_t committed = std::max(usage.committed, usage.used);
  return create.construct(thread, initial, usage.used, committed, std::max(usage.max, committed));
}

template <size_t SpaceUsage::*used>
jobject pool_usage(JavaThread& thread, jobject bean) {
  const Pool pool = pool_of(thread, bean);
  if (pool == native_heap && used == &SpaceUsage::used_after_collection) return nullptr;
  SpaceUsage usage = usage_of(thread, pool, heap_statistics());
  if (pool != native_heap) usage.peak_used = peak_usage(heap_spaces[pool]);
  usage.used = usage.*used;
  return jni::new_local(thread, management::new_usage(thread, usage));
}

jobject memory_usage(JavaThread& thread, jboolean of_heap) {
  if (!of_heap) return jni::new_local(thread, new_usage(thread, undefined, measure_native_heap(thread)));
  const HeapStatistics heap = heap_statistics();
  const SpaceUsage usage{.used = heap.used(), .committed = heap.committed(), .max = options.max_heap_size};
  return jni::new_local(thread, new_usage(thread, options.initial_heap_size, usage));
}

// The JDK requires each collector to have at least one attribute of its own.
struct CollectorAttribute {
  const char* name;
  char type;
  const char* description;
};

jint collector_attributes(JavaThread&, jobject, CollectorAttribute* attributes, jint) {
  attributes[0] = {"GcThreadCount", 'I', "How many threads collect"};
  return 1;
}

// As libmanagement_ext lays it out. It provides the arrays.
struct CollectionReport {
  jlong number, started_at, ended_at;  // The number is 0 if there was no collection.
  jobject usages_before, usages_after;
  jint attribute_capacity;
  jvalue* attributes;
  jint attribute_count;
};

void report_last_collection(JavaThread& thread, jobject bean, CollectionReport* report) {
  const Manager collector = collector_of(thread, bean);
  const std::optional<CollectionRecord> record = last_collection(collector == full_collector);
  report->number = record ? totals_of(record->after, collector).count : 0;
  if (!record) return;
  report->started_at = to_milliseconds(record->started_at - vm_loaded_at);
  report->ended_at = to_milliseconds(record->ended_at - vm_loaded_at);
  report->attributes[0].i = 1;
  report->attribute_count = 1;
  fill_in_usages(thread, jni::handle_of(report->usages_before), record->before);
  fill_in_usages(thread, jni::handle_of(report->usages_after), record->after);
}

}  // namespace

Pool pool_of(JavaThread& thread, jobject bean) {
  return static_cast<Pool>(index_of(thread, pool_beans, bean));
}

Manager collector_of(JavaThread& thread, jobject bean) {
  return static_cast<Manager>(index_of(thread, {manager_beans, native_allocator}, bean));
}

Ref bean_of(JavaThread& thread, Manager manager) {
  static constexpr const char* extended = "com/sun/management/internal/GarbageCollectorExtImpl";
  static constexpr const char* by_name = "(Ljava/lang/String;)V";
  static constinit KnownMethod new_manager{"sun/management/MemoryManagerImpl", "<init>", by_name},
      new_collector{"sun/management/GarbageCollectorImpl", "<init>", by_name},
      new_extended_collector{extended, "<init>", by_name};
  if (manager_beans[manager] != nullptr) return *manager_beans[manager];
  // The extended bean is in jdk.management, which a program may have left out.
  const KnownMethod& create = manager == native_allocator                            ? new_manager
                              : load_boot_class_or_null(thread, extended) != nullptr ? new_extended_collector
                                                                                     : new_collector;
  const Root name(thread, new_string(thread, name_of(manager)));
  return publish(manager_beans[manager], create.construct(thread, name));
}

std::string_view name_of(Manager manager) { return manager_names[manager]; }

bool manages(Manager manager, Pool pool) {
  if (pool == native_heap) return manager == native_allocator;
  return manager == full_collector || (manager == young_collector && pool != old);
}

CollectorTotals totals_of(const HeapStatistics& heap, Manager collector) {
  return collector == young_collector ? heap.young : heap.full;
}

SpaceUsage usage_of(JavaThread& thread, Pool pool, const HeapStatistics& heap) {
  return pool == native_heap ? measure_native_heap(thread) : heap.*heap_spaces[pool];
}

void reset_peak_usage(Pool pool) {
  if (pool == native_heap) {
    native_peak = 0;
  } else {
    forget_peak_usage(heap_spaces[pool]);
  }
}

Ref new_usage(JavaThread& thread, const SpaceUsage& usage) { return new_usage(thread, undefined, usage); }

void fill_in_usages(JavaThread& thread, Handle array, const HeapStatistics& heap) {
  for (const Pool pool : {eden, survivor, old, native_heap}) {
    set_element(array, pool, new_usage(thread, usage_of(thread, pool, heap)));
  }
}

void add_memory_functions(FunctionTable& table) {
  table.set<pools>(Function::pools);
  table.set<managers>(Function::managers);
  table.set<pool_usage<&SpaceUsage::used>>(Function::pool_usage);
  table.set<pool_usage<&SpaceUsage::peak_used>>(Function::peak_pool_usage);
  table.set<pool_usage<&SpaceUsage::used_after_collection>>(Function::pool_usage_after_collection);
  table.set<memory_usage>(Function::memory_usage);
  table.set<collector_attributes>(Function::collector_attributes);
  table.set<report_last_collection>(Function::last_collection);
}

}  // namespace fermata::vm::management
