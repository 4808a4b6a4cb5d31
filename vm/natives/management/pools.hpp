// The memory pools and collectors of java.lang.management, and the beans that stand for them.
#pragma once

#include "collector/collection_history.hpp"
#include "natives/jni/entry.hpp"

namespace fermata::vm::management {

// The beans have one pool more, which is too slow to measure in a collection.
constexpr MemoryPool native_heap = pools::count;
constexpr size_t pool_count = pools::count + 1;

// These throw IllegalArgumentException for any other object.
MemoryPool pool_of(JavaThread& thread, jobject bean);
Generation collector_of(JavaThread& thread, jobject bean);

Ref bean_of(JavaThread& thread, Generation collector);
std::string_view name_of(Generation collector);
// GcInfo's attribute GcThreadCount.
int32_t collector_thread_count();

void reset_peak(MemoryPool pool);

// A MemoryUsage.
Ref new_usage(JavaThread& thread, MemoryPool pool, const SpaceUsage& usage);
// Fills a MemoryUsage[] that has an element for each pool. The native heap's is the present one.
void fill_in_usages(JavaThread& thread, Handle array, const PoolUsages& usages);

}  // namespace fermata::vm::management
