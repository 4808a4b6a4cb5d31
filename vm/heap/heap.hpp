// The Java heap as the runtime uses it. Call these in the running state; none reaches a safepoint.
#pragma once

#include "heap/allocation_buffer.hpp"
#include "heap/roots.hpp"
#include "heap/statistics.hpp"

namespace fermata::vm {

// Objects above this size never move.
constexpr size_t large_object_threshold = 16 * kib;

// Sizes it as `options` says. Throws StartupError.
void create_heap();

struct Allocation {
  Object* object;  // Null if the heap must be collected first.
  bool is_zeroed;  // Only large objects may not be.
};

// For when the buffer is too small. The caller writes the header before its next safepoint.
Allocation allocate_in_heap(AllocationBuffer& buffer, size_t size, bool pinned);
// A little memory beyond the limit, so that an OutOfMemoryError can have a stack trace. Zeroed, or null.
Object* allocate_from_reserve(size_t size);
// For a large object that only metadata will refer to, which young collections do not see.
void tenure_large_object(Object* object);
// Whether the last collection left room for such an object, though other threads may since have taken it.
bool heap_had_room_for(size_t size);

// While the world is stopped and all buffers are retired. Returns what was done: a young collection
// becomes a full one when the old generation is due.
CollectionKind collect_heap(CollectionKind kind, Roots& roots);

// The references that the collector has cleared, chained through Reference.discovered.
Object*& pending_reference_list();

}  // namespace fermata::vm
