// The native methods of jdk.jfr.internal.JVM, through which the JDK's half of the recorder drives the VM's.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

constexpr const char* natives_class = "jdk/jfr/internal/JVM";

// As that class is initialized. A method that is not built in throws UnsatisfiedLinkError when it is called.
void bind_natives(JavaThread& thread, Class& klass);

// Ends the recording, if one runs, and completes its chunk.
void end_recording(JavaThread& thread);

}  // namespace fermata::vm::recorder
