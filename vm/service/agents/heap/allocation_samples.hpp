// SampledObjectAlloc. Each thread draws the distance to its next sample, and ends its allocation buffer
// there.
#pragma once

namespace fermata::vm::jvmti {

// Fills in the hook of threads/events.hpp.
void add_allocation_hook();

}  // namespace fermata::vm::jvmti
