// The memory pools and collectors of java.lang.management, and the beans that stand for them.
#pragma once

#include "heap/statistics.hpp"
#include "natives/jni/entry.hpp"

namespace fermata::vm::management {

enum Pool : uint8_t { eden, survivor, old, native_heap, pool_count };
// The last manages the native heap, and is no collector.
enum Manager : uint8_t { young_collector, full_collector, native_allocator, manager_count };

// These throw IllegalArgumentException for any other object.
Pool pool_of(JavaThread& thread, jobject bean);
Manager collector_of(JavaThread& thread, jobject bean);

Ref bean_of(JavaThread& thread, Manager manager);
std::string_view name_of(Manager manager);
bool manages(Manager manager, Pool pool);
CollectorTotals totals_of(const HeapStatistics& heap, Manager collector);

// Collections do not measure the native heap, so that pool's is always the present one.
SpaceUsage usage_of(JavaThread& thread, Pool pool, const HeapStatistics& heap);
void reset_peak_usage(Pool pool);

// A MemoryUsage.
Ref new_usage(JavaThread& thread, const SpaceUsage& usage);
// Fills a MemoryUsage[] that has an element for each pool.
void fill_in_usages(JavaThread& thread, Handle array, const HeapStatistics& heap);

}  // namespace fermata::vm::management
