// The VM's age, counted from when its library was loaded.
#pragma once

#include "support/basics.hpp"

namespace fermata::vm {

inline const int64_t vm_loaded_at = monotonic_nanoseconds();

inline int64_t uptime_nanoseconds() { return monotonic_nanoseconds() - vm_loaded_at; }

}  // namespace fermata::vm
