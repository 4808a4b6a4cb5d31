// Finds the references in a thread's frames, exactly.
#pragma once

#include "runtime/java_thread.hpp"

namespace fermata::vm {

// During a stop.
void visit_frame_roots(JavaThread& thread, SlotVisitor visit);

}  // namespace fermata::vm
