// Finds the references in a thread's frames, exactly.
//
// The thread is the caller or stands still, but the world need not be stopped, and several threads may be
// visiting at once. A visitor that changes no slot may poll, and a collection may then visit the same frame.
#pragma once

#include "runtime/java_thread.hpp"

namespace fermata::vm {

// `callee` is the next younger frame, or null.
void visit_frame_roots(JavaThread& thread, Frame& frame, const Frame* callee, SlotVisitor visit);
// The classes that must stay loaded while the frame runs.
void visit_frame_classes(JavaThread& thread, Frame& frame, FunctionRef<void(Class*)> visit);

// Of every frame.
void visit_stack_roots(JavaThread& thread, SlotVisitor visit);

}  // namespace fermata::vm
