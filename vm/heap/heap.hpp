// The Java heap as the runtime uses it. Unless it says otherwise, call a function in the running state; none
// reaches a safepoint.
#pragma once

#include <memory>

#include "heap/allocation_buffer.hpp"
#include "heap/census.hpp"
#include "heap/roots.hpp"
#include "heap/statistics.hpp"

namespace fermata::vm {

// Objects above this size never move.
constexpr size_t large_object_threshold = 16 * kib;

// Sizes it as `options` says. Throws StartupError.
void create_heap();

// A page fault can take milliseconds, so the second is for the blocked state.
bool is_eden_near_untouched_pages();
void touch_next_eden_pages();

// For the blocked state too. Takes the faults of a large object's cards, of the place where the next may
// start, and if `with_elements`, of all its pages.
void touch_large_object(Object* object, bool with_elements);

bool is_in_young_space(const Object* object);

struct Allocation {
  Object* object;  // Null if the heap must be collected first.
  bool is_zeroed;  // Only large objects may not be. If one is, its pages are untouched.
};

// For when the buffer is too small. Before its next safepoint, the caller writes the header and then passes
// the object to keep_alive.
Allocation allocate_in_heap(AllocationBuffer& buffer, size_t size, bool pinned);
// A little memory beyond the limit, so that an OutOfMemoryError can have a stack trace. Zeroed, or null.
Object* allocate_from_reserve(size_t size);
// For a large object that only metadata will refer to, which young collections do not see.
void tenure_large_object(Object* object);
// Whether the last collection left room for such an object, though other threads may since have taken it.
bool heap_had_room_for(size_t size);

// For a class that has a mirror, which no longer names it, and that belongs to no group.
void discard_class(std::unique_ptr<Class> klass);
// For an interned string whose part of the table has not been cleaned since the last marking.
bool is_dead(Object* string);

// During a stop, with all buffers retired. Returns what was done: a young collection becomes a full one
// when the old generation needs compacting.
CollectionKind collect_heap(CollectionKind kind, Roots& roots);

Census begin_census(const Class* wanted);

// The references that the collector has cleared, chained through Reference.discovered.
Object*& pending_reference_list();

// A concurrent cycle, in order, for one thread that is in the blocked state except during its stops. A full
// collection may overtake the cycle, and its remaining phases then do nothing.
namespace cycle {

// In the running state.
bool is_due();
// During a stop, with all buffers retired.
void begin_marking(Roots& roots);
void scan_young_roots();
// Once every thread has shown its stack. Repeat the two until is_marking is false.
void mark();
bool try_to_finish_marking(Roots& roots);  // During a stop, while is_marking.
void sweep(Roots& roots);

}  // namespace cycle

// Both are for any state. The second takes the page faults that the next young collection would, until that
// comes.
bool is_promotion_near_untouched_pages();
void touch_promotion_pages();

}  // namespace fermata::vm
