// MemoryMXBean, MemoryPoolMXBean and GarbageCollectorMXBean.
//
// The names are those of HotSpot's serial collector, which has the same shape, and by which monitoring
// libraries tell young from old.
#include "natives/management/pools.hpp"

#include <malloc.h>

#include <algorithm>

#include "collector/generational_collector.hpp"
#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/loading/class_loading.hpp"
#include "support/clocks.hpp"
#include "support/metaspace_charge.hpp"

namespace fermata::vm::management {
namespace {

// The first two are the collectors, in the order of Generation.
enum Manager : uint8_t {
  young_collector,
  old_collector,
  metaspace_manager,
  code_manager,
  native_allocator,
  manager_count
};

constexpr std::string_view pool_names[pool_count] = {"Eden Space", "Survivor Space",         "Tenured Gen",
                                                     "Metaspace",  "Compressed Class Space", "CodeCache",
                                                     "Native Heap"};
constexpr std::string_view manager_names[manager_count] = {"Copy", "MarkSweepCompact", "Metaspace Manager",
                                                           "CodeCacheManager", "Native Allocator"};

bool is_heap(MemoryPool pool) { return pool <= pools::old; }

bool manages(Manager manager, MemoryPool pool) {
  switch (manager) {
    case young_collector: return is_heap(pool) && pool != pools::old;
    case old_collector: return is_heap(pool);
    case metaspace_manager: return pool == pools::metaspace || pool == pools::class_space;
    case code_manager: return pool == pools::code_cache;
    default: return pool == native_heap;
  }
}

size_t initial_size_of(MemoryPool pool) {
  const size_t young = std::min(options.initial_young_size, options.initial_heap_size);
  const size_t eden = young / 4 * 3;
  return pool == pools::eden ? eden : pool == pools::old ? options.initial_heap_size - eden : 0;
}

// Global references, each set once. The accesses pair with the exchange in publish().
using BeanReference = std::atomic<Object**>;
constinit BeanReference pool_beans[pool_count], manager_beans[manager_count];

Ref publish(BeanReference& published, Ref bean) {
  Object** reference = strong_global_references.add(bean);
  Object** earlier = nullptr;
  if (!published.compare_exchange_strong(earlier, reference)) strong_global_references.remove(reference);
  return *published.load();
}

size_t index_of(JavaThread& thread, std::span<const BeanReference> beans, jobject bean) {
  for (size_t i = 0; i < beans.size(); ++i) {
    if (beans[i] != nullptr && *beans[i] == jni::object_of(bean)) return i;
  }
  throw_new(thread, errors::illegal_argument, "not a memory pool or collector of this VM");
}

Ref bean_of(JavaThread& thread, MemoryPool pool) {
  static constinit KnownMethod create{"sun/management/MemoryPoolImpl", "<init>", "(Ljava/lang/String;ZJJ)V"};
  if (pool_beans[pool] != nullptr) return *pool_beans[pool];
  constexpr int64_t unsupported = -1, unset = 0;
  // Young spaces fill up by design, so a threshold on their present usage would say nothing.
  const bool has_usage_threshold = pool >= pools::old && pool != native_heap;
  const Root name(thread, new_string(thread, pool_names[pool]));
  return publish(pool_beans[pool],
                 create.construct(thread, name, is_heap(pool), has_usage_threshold ? unset : unsupported,
                                  is_heap(pool) ? unset : unsupported));
}

Ref bean_of(JavaThread& thread, Manager manager) {
  static constexpr const char* extended = "com/sun/management/internal/GarbageCollectorExtImpl";
  static constexpr const char* by_name = "(Ljava/lang/String;)V";
  static constinit KnownMethod new_manager{"sun/management/MemoryManagerImpl", "<init>", by_name},
      new_collector{"sun/management/GarbageCollectorImpl", "<init>", by_name},
      new_extended_collector{extended, "<init>", by_name};
  if (manager_beans[manager] != nullptr) return *manager_beans[manager];
  // The extended bean is in jdk.management, which a program may have left out.
  const KnownMethod& create = manager > old_collector                                ? new_manager
                              : load_boot_class_or_null(thread, extended) != nullptr ? new_extended_collector
                                                                                     : new_collector;
  const Root name(thread, new_string(thread, manager_names[manager]));
  return publish(manager_beans[manager], create.construct(thread, name));
}

template <typename Kind>
jobject new_bean_array(JavaThread& thread, const KnownClass& element, size_t count,
                       FunctionRef<bool(Kind)> is_wanted) {
  std::vector<Kind> wanted;
  for (size_t i = 0; i < count; ++i) {
    if (is_wanted(static_cast<Kind>(i))) wanted.push_back(static_cast<Kind>(i));
  }
  return jni::new_local(thread, new_array_of(thread, element.get(thread), wanted.size(),
                                             [&](size_t i) { return bean_of(thread, wanted[i]); }));
}

// Each gives all for null.
jobject pools_of(JavaThread& thread, jobject manager) {
  static constinit KnownClass element{"java/lang/management/MemoryPoolMXBean"};
  return new_bean_array<MemoryPool>(thread, element, pool_count, [&](MemoryPool pool) {
    return manager == nullptr ||
           manages(static_cast<Manager>(index_of(thread, manager_beans, manager)), pool);
  });
}

jobject managers_of(JavaThread& thread, jobject pool) {
  static constinit KnownClass element{"java/lang/management/MemoryManagerMXBean"};
  return new_bean_array<Manager>(thread, element, manager_count, [&](Manager manager) {
    return pool == nullptr || manages(manager, pool_of(thread, pool));
  });
}

// The most that any measurement has seen. Pairs only with itself.
constinit std::atomic<size_t> native_peak{0};

// What malloc has given out, to the VM and to native code, apart from what counts as metaspace.
SpaceUsage measure_native_heap(JavaThread& thread) {
  const BlockedScope blocked(thread);  // The allocator walks its free lists.
  const struct mallinfo2 heap = mallinfo2();
  const size_t given = heap.uordblks + heap.hblkhd;
  // A statistic, with no partner.
  const size_t metaspace = std::min(given, metaspace_bytes.load(std::memory_order_relaxed));
  const size_t used = given - metaspace;
  size_t peak = native_peak;
  while (peak < used && !native_peak.compare_exchange_weak(peak, used)) {
  }
  return {.used = used, .committed = heap.arena + heap.hblkhd - metaspace, .max = no_limit};
}

// Java reads no_limit as -1, which means undefined.
Ref construct_usage(JavaThread& thread, size_t initial, const SpaceUsage& usage) {
  static constinit KnownMethod create{"java/lang/management/MemoryUsage", "<init>", "(JJJJ)V"};
  const size_t committed = std::max(usage.committed, usage.used);
  return create.construct(thread, initial, usage.used, committed, std::max(usage.max, committed));
}

jobject pool_usage(JavaThread& thread, jobject bean) {
  const MemoryPool pool = pool_of(thread, bean);
  const SpaceUsage usage =
      pool == native_heap ? measure_native_heap(thread) : java_collector.pools().measure()[pool];
  return jni::new_local(thread, new_usage(thread, pool, usage));
}

jobject peak_pool_usage(JavaThread& thread, jobject bean) {
  const MemoryPool pool = pool_of(thread, bean);
  SpaceUsage usage = pool == native_heap ? measure_native_heap(thread) : java_collector.pools().peak(pool);
  if (pool == native_heap) usage.used = std::max(usage.used, native_peak.load());
  return jni::new_local(thread, new_usage(thread, pool, usage));
}

jobject pool_usage_after_collection(JavaThread& thread, jobject bean) {
  const MemoryPool pool = pool_of(thread, bean);
  if (!is_heap(pool)) return nullptr;
  SpaceUsage usage = java_collector.history().usage_after_collection(pool);
  usage.max = java_collector.pools().measure()[pool].max;  // There may have been no collection.
  return jni::new_local(thread, new_usage(thread, pool, usage));
}

jobject memory_usage(JavaThread& thread, jboolean of_heap) {
  SpaceUsage sum = of_heap ? SpaceUsage{.max = options.max_heap_size} : measure_native_heap(thread);
  const PoolUsages usages = java_collector.pools().measure();
  for (uint8_t pool = 0; pool < pools::count; ++pool) {
    if (is_heap(static_cast<MemoryPool>(pool)) != (of_heap != 0)) continue;
    sum.used += usages[pool].used;
    sum.committed += usages[pool].committed;
  }
  return jni::new_local(thread, construct_usage(thread, of_heap ? options.initial_heap_size : 0, sum));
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
  const CollectionRecord record = java_collector.history().last(collector_of(thread, bean));
  report->number = record.totals.count;
  if (report->number == 0) return;
  report->started_at = to_milliseconds(record.started_at - vm_loaded_at);
  report->ended_at = to_milliseconds(record.ended_at - vm_loaded_at);
  report->attributes[0].i = collector_thread_count();
  report->attribute_count = 1;
  fill_in_usages(thread, jni::handle_of(report->usages_before), record.before);
  fill_in_usages(thread, jni::handle_of(report->usages_after), record.after);
}

}  // namespace

MemoryPool pool_of(JavaThread& thread, jobject bean) {
  return static_cast<MemoryPool>(index_of(thread, pool_beans, bean));
}

Generation collector_of(JavaThread& thread, jobject bean) {
  return static_cast<Generation>(index_of(thread, {manager_beans, old_collector + 1}, bean));
}

Ref bean_of(JavaThread& thread, Generation collector) {
  return bean_of(thread, static_cast<Manager>(collector));
}

std::string_view name_of(Generation collector) { return manager_names[static_cast<size_t>(collector)]; }

int32_t collector_thread_count() { return static_cast<int32_t>(java_heap->settings().most_scavengers); }

void reset_peak(MemoryPool pool) {
  if (pool == native_heap) {
    native_peak = 0;
  } else {
    java_collector.pools().reset_peak(pool);
  }
}

Ref new_usage(JavaThread& thread, MemoryPool pool, const SpaceUsage& usage) {
  return construct_usage(thread, initial_size_of(pool), usage);
}

void fill_in_usages(JavaThread& thread, Handle array, const PoolUsages& usages) {
  for (uint8_t pool = 0; pool < pools::count; ++pool)
    set_element(array, pool, new_usage(thread, static_cast<MemoryPool>(pool), usages[pool]));
  const SpaceUsage native = measure_native_heap(thread);
  set_element(array, native_heap, new_usage(thread, native_heap, native));
}

void add_memory_functions(FunctionTable& table) {
  table.set<pools_of>(Function::pools);
  table.set<managers_of>(Function::managers);
  table.set<pool_usage>(Function::pool_usage);
  table.set<peak_pool_usage>(Function::peak_pool_usage);
  table.set<pool_usage_after_collection>(Function::pool_usage_after_collection);
  table.set<memory_usage>(Function::memory_usage);
  table.set<collector_attributes>(Function::collector_attributes);
  table.set<report_last_collection>(Function::last_collection);
}

}  // namespace fermata::vm::management
