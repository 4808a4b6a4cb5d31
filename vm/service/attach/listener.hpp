// The socket /tmp/.java_pidPID, through which jcmd, jstack, jmap and jinfo talk to the VM.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Makes sure that the socket exists and that a thread serves it.
void start_attach_listener(JavaThread& thread);

// Whether a tool has left the file that turns SIGQUIT into a request for the socket.
bool is_attach_requested(JavaThread& thread);

// Also one that a dead VM with the same process id has left, which would mislead a tool.
void remove_attach_socket();

}  // namespace fermata::vm::service
