// How many processors the program may use, which can change while it runs.
#pragma once

#include "platform/machine.hpp"

namespace fermata::vm {

// At start-up. A positive `fixed_count` holds for good.
void watch_processors(int fixed_count, ControlGroups groups);

// By the calling thread's affinity and the groups' quotas. It asks the kernel, so call it in the blocked or
// the native state.
int available_processors();

}  // namespace fermata::vm
