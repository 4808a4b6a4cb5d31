// The operations of the attach protocol.
#pragma once

#include "service/attach/request.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Throws nothing: a failure is a reply.
Reply run_attach_operation(JavaThread& thread, const Request& request);

}  // namespace fermata::vm::service
