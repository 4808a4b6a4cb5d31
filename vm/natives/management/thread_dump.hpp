// The thread dump that SIGQUIT prints, in the format that tools know from HotSpot.
#pragma once

#include <string>

#include "threads/java_thread.hpp"

namespace fermata::vm::management {

// UTF-8. Takes one stop.
std::string dump_threads_as_text(JavaThread& thread, bool with_synchronizers);

}  // namespace fermata::vm::management
