// The VM's half of the JDK's EventWriter, with which Java code writes events straight into a thread's buffer.
//
// Writer and buffer belong to the carrier. A virtual thread does not unmount within an event, so it borrows
// them.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm::recorder {

// The natives of jdk.jfr.internal.JVM that have these names. The first gives null until the second is called.
Ref get_event_writer(JavaThread& thread);
Ref new_event_writer(JavaThread& thread);
// The result says whether the writer must call again once its event is complete.
bool flush_event_writer(JavaThread& thread, Handle writer, int32_t used, int32_t wanted);
int64_t commit_event(JavaThread& thread, int64_t end);

}  // namespace fermata::vm::recorder
