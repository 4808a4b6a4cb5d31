// The OS thread that runs Java code, with what the VM keeps for it whichever frames it runs.
#pragma once

#include <fermata/fermata.h>
#include <sys/types.h>

#include <atomic>

#include "heap/spaces/allocation_buffer.hpp"

namespace fermata::vm {

struct Carrier {
  fermata_thread* mutator = nullptr;  // The library's record.
  AllocationBuffer allocation_buffer;
  const char* native_stack_limit = nullptr;
  // A copy of Barrier::is_marking, which compiled code tests before it stores a reference. list_thread sets
  // it, and after that only the stops in which marking begins or ends.
  bool is_marking = false;
  bool is_in_native = false;
  uint32_t hash_seed = 0;

  std::atomic<fermata_thread_id> mutator_id{0};  // 0 until the thread has attached itself.
  pid_t os_id = 0;
  clockid_t cpu_clock = 0;
  size_t reserved_native_bytes = 0;  // The C++ stack's zone for @ReservedStackAccess.
};

}  // namespace fermata::vm
