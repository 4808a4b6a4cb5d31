// Finds the references in a stack's frames, exactly.
//
// The stack is the caller's or stands still, but the world need not be stopped, and several threads may be
// visiting at once. A visitor that changes no slot may poll, and a collection may then visit the same frame.
#pragma once

#include "frames/frame_walk.hpp"

namespace fermata::vm {

// Of the frame that the walk is at.
void visit_frame_roots(const FrameWalk& walk, RootVisitor visit);
// The same without the objects of compiled code, which are shown only as copies.
inline void visit_frame_variables(const FrameWalk& walk, RootVisitor visit) {
  walk.compiled() ? walk.compiled().visit_references(visit) : visit_frame_roots(walk, visit);
}
// The class that must stay loaded while that frame runs. Null for compiled code, which has its classes'
// mirrors among its roots.
inline Class* class_kept_by(const FrameWalk& walk) {
  return walk.compiled() ? nullptr : walk.uncompiled()->method->holder;
}

// Of every frame.
void visit_stack_roots(const ExecutionStack& stack, RootVisitor visit);

}  // namespace fermata::vm
