// The records of all inflated monitors. They are taken away only during stops, so a running thread may use
// one without a lock.
#pragma once

#include "objects/lock_word.hpp"
#include "runtime/monitors/inflated_monitor.hpp"

namespace fermata::vm {

// Where record 0 lies. Set before the first inflation, whose exchange publishes it.
inline constinit InflatedMonitor* monitor_records = nullptr;

inline InflatedMonitor& monitor_in(uint32_t inflated_word) {
  return monitor_records[inflated_word >> lock_tag_bits];
}

// Gives the object a record, unless it has one. A bias must be the caller's, or that of a thread which stands
// still. Reaches no safepoint.
InflatedMonitor& inflate(Object* object);

// How many have been inflated since a stop last looked for idle ones. A hint.
size_t unexamined_monitors();
// Stops the world to deflate some, if so many have come that they would lengthen the next collection.
void deflate_if_many(JavaThread& thread);

// During a stop.
void deflate_some_monitors(size_t count);  // Looks at so many of the unexamined ones.
void deflate_idle_monitors();              // For a collection, which must visit them all anyway.
void visit_inflated_monitors(RootVisitor visit);

}  // namespace fermata::vm
