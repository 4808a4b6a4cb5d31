// JNI's critical sections. They give C code the array itself, and hold up neither a stop nor a collection:
// the collector leaves the arrays of ThreadHandles::critical_sections where they are.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::jni {

// For a native method that is about to return: ends the sections that it released only with JNI_COMMIT.
void end_committed_sections(JavaThread& thread);

}  // namespace fermata::vm::jni
