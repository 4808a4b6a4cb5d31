// The threads that the VM starts for work of its own, such as compiling and marking.
#pragma once

#include <functional>

namespace fermata::vm {

// Runs `body` on a detached thread whose stack does not depend on `ulimit -s`, nor its floating-point mode on
// the caller's. False if the system has no thread to give.
[[nodiscard]] bool start_internal_thread(std::function<void()> body);

}  // namespace fermata::vm
