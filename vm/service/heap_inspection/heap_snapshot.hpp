// Where a search of the heap begins: the roots and the threads' stacks at one stop, as plain data.
//
// Finding them takes locks and memory, so it is done in the stop. The search then needs neither.
#pragma once

#include <vector>

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Its pointers hold until that stop ends, and for good in a process that was copied during it.
struct HeapSnapshot {
  static constexpr uint32_t no_frame = UINT32_MAX;

  struct Call {
    const Method* method;
    uint32_t bci;
  };
  struct ThreadRoot {
    Object* object;
    uint32_t depth;  // An index into the calls, or no_frame.
  };
  struct Thread {
    Object* object;           // Null for one of the VM's own.
    std::vector<Call> calls;  // Youngest first.
    std::vector<ThreadRoot> roots;
  };

  std::vector<Thread> threads;
  std::vector<Object* const*> global_roots;  // None holds null.
  // Whether the heap is the reader's own copy, whose pages it may drop once it has read them.
  bool is_copy = false;
};

// During a stop. `exhausted` is the thread that has run out of memory, or null.
HeapSnapshot take_heap_snapshot(const JavaThread* exhausted);

}  // namespace fermata::vm::service
