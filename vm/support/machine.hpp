// How much memory and how many processors this process may use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace fermata::vm {

size_t physical_memory();
// Those that the affinity mask allows.
int usable_processors();

struct ContainerLimits {
  size_t memory = SIZE_MAX, processors = SIZE_MAX;
};

// The tightest limits of the process's control groups, v1 or v2, and of their ancestors. `proc` is the
// folder with the files "cgroup" and "mountinfo".
ContainerLimits container_limits(const std::string& proc = "/proc/self");

}  // namespace fermata::vm
