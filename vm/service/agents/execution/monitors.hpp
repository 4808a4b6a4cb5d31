// Agents' view of Java monitors.
#pragma once

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// Fills in the hooks of threads/events.hpp.
void add_monitor_hooks();

}  // namespace fermata::vm::jvmti
