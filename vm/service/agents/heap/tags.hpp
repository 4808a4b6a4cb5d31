// The numbers that agents attach to objects, and the events of collections.
//
// A tag is found by its object's identity hash, so no collection has to reorder anything. The object is
// behind a weak global reference, and a thread of the VM's own looks for the dead ones after the pause.
#pragma once

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// Refuses an environment that may not tag objects. Comes before set_tag, outside any stop.
void require_tags(const Environment& environment);

// In the running state, or during a stop. 0 is no tag.
jlong tag_of(const Environment& environment, Object* object);
void set_tag(JavaThread& thread, const Environment& environment, Object* object, jlong tag);

void clear_tags_of(const Environment& environment);
// Posts ObjectFree for all that have died so far.
void report_freed_objects(JavaThread& thread);

// Fills in the hooks of threads/events.hpp.
void add_collection_hooks();

}  // namespace fermata::vm::jvmti
