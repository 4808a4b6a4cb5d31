// The references that a thread holds outside its frames.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// Handles, local references and held monitors, under the rules of visit_frame_roots.
void visit_thread_roots(JavaThread& thread, RootVisitor visit);

}  // namespace fermata::vm
