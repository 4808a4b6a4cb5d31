// The life of a class that extends jdk.jfr.Event, or the like of it in java.base.
//
// It gets its members as it is loaded, and is registered with the JDK as it is initialized. The JDK then
// keeps its configuration in the class, and has the class retransformed when a recording first enables it.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm::recorder {

// For Events::class_derived and Events::class_initializing. Both are quick for any other class.
void complete_event_class(JavaThread& thread, Class& klass);
void register_event_class(JavaThread& thread, Class& klass);

// The rest are natives of jdk.jfr.internal.JVM.
int64_t type_id_of(JavaThread& thread, Class& klass);
// True for a class that has been given no members, and so cannot be recorded.
bool is_class_excluded(JavaThread& thread, Class& klass);
bool set_configuration(JavaThread& thread, Class& klass, Handle configuration);
Ref get_configuration(JavaThread& thread, Class& klass);
// A List of those that have a configuration.
Ref all_event_classes(JavaThread& thread);
int64_t count_unloaded_event_classes(JavaThread& thread);

}  // namespace fermata::vm::recorder
