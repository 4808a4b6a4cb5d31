// How much memory and how many processors and files this process may use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fermata::vm {

size_t physical_memory();
// How much more the machine has to give without swapping. SIZE_MAX if the kernel does not say.
size_t available_physical_memory();
// Those that the affinity mask allows.
int usable_processors();

// To the hard limit. Java programs expect it, since the usual soft one is there only for select(2).
void raise_open_file_limit();

// The process's control groups, v1 or v2, and their ancestors.
class ControlGroups {
 public:
  ControlGroups() = default;  // None.
  // `proc` is the folder with the files "cgroup" and "mountinfo".
  explicit ControlGroups(const std::string& proc);

  // The tightest limits as they are now, or SIZE_MAX.
  size_t memory_limit() const;
  size_t processor_limit() const;
  // How much more the groups may take before the kernel kills a process of theirs, or SIZE_MAX.
  size_t available_memory() const;

 private:
  std::vector<std::string> v2_folders_, v1_memory_folders_, v1_cpu_folders_;
};

}  // namespace fermata::vm
