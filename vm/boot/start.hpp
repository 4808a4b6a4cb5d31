// Starting and ending the VM.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Boots the class library as `options` says, on the calling thread, which is left attached and running.
// Throws StartupError, after printing the Java exception if there was one.
JavaThread& start_vm();

// For a thread that attaches while another is in start_vm. False if that fails.
bool await_class_library();

// DestroyJavaVM: waits for the other threads, runs the shutdown hooks, and holds daemons for good.
// Leaves the calling thread detached.
void end_vm(JavaThread& thread);

}  // namespace fermata::vm
