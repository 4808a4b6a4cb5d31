// What the VM keeps for a thread: a carrier, the stack that it runs, and a struct for each subsystem.
//
// A record is recycled but never freed: waking a thread that has just exited is a spurious wake-up, not a
// fault.
#pragma once

#include <atomic>
#include <vector>

#include "platform/system.hpp"
#include "references/reference_table.hpp"
#include "threads/carrier.hpp"
#include "threads/debugging.hpp"
#include "threads/execution_stack.hpp"

namespace fermata::vm {

class Root;
struct CompiledMethod;

struct ThreadExceptions {
  Object* pending = nullptr;
  // From Thread.stop. The poll stays armed until the interpreter has taken it.
  Object* asynchronous = nullptr;
  bool is_making_out_of_memory_error = false;
};

// An array that must not move, because C code has its address. See natives/jni/critical_sections.cpp.
struct CriticalSection {
  Object* array;
  bool is_committed = false;
  const Frame* committed_in = nullptr;  // Null if the thread had no frames.
};

// The references that the thread's C and C++ code holds.
struct ThreadHandles {
  Root* roots = nullptr;
  LocalReferences locals;
  std::vector<CriticalSection> critical_sections;
  // The target of this thread's handshake may add to `locals` while the marker reads them.
  Mutex<LockRank::thread_handles> lock;
};

// How often and how long a thread has been in some state. See begin_status for who writes it.
struct WaitStatistics {
  std::atomic<int64_t> count{0}, nanoseconds{0};
  std::atomic<int64_t> since{0};  // 0 unless a wait is being timed.

  int64_t total_nanoseconds() const {
    const int64_t start = since.load(std::memory_order_relaxed);
    return nanoseconds.load(std::memory_order_relaxed) + (start != 0 ? monotonic_nanoseconds() - start : 0);
  }
};

struct ThreadWaits {
  Object* contended_monitor = nullptr;  // While entering.
  Object* awaited_monitor = nullptr;    // While in Object.wait.
  Permit park_permit;
  Permit wait_permit;  // For Object.wait and Thread.sleep.
  WaitStatistics blocked, waited;
  std::atomic<bool> is_suspended{false};        // By Thread.suspend.
  std::atomic<bool> is_held_as_carrier{false};  // Of a virtual thread that an agent has suspended.
};

// Where runtime/continuations/freeze.cpp gathers a stack. They keep their memory from one yield to the next.
struct FreezeBuffers {
  std::vector<uint64_t> words;
  std::vector<Object**> references;
  std::vector<CompiledMethod*> code;
  std::vector<uint32_t> redefinitions;  // Those that made the methods of interpreted frames.
};

struct ThreadContinuations {
  uint32_t spare_lock_id = 0;  // For the next virtual thread, or 0.
  uint32_t turns = 0;          // How often it has resumed a continuation.
  FreezeBuffers buffers;
};

// The thread's place in threads/thread_registry.hpp.
struct ThreadListing {
  size_t index = 0;
  bool is_daemon = false;
  bool is_counted = false;  // Among the live threads that Java sees.
};

// A class whose supertypes a thread is loading.
struct PendingDefinition {
  const Loader* loader;
  std::string_view name;
  bool operator==(const PendingDefinition&) const = default;
};

// Aligned so that compiled code finds a zero in the lowest byte of its address. What compiled code reads
// comes early, where an offset takes one byte.
class alignas(256) JavaThread {
 public:
  // A JNIEnv* points here, so this comes first.
  const void* jni_functions = nullptr;
  Object* current_object =
      nullptr;  // For Thread.currentThread: `object`, or the virtual thread that it carries.
  Carrier carrier;
  ExecutionStack stack;

  Object* object = nullptr;  // The java.lang.Thread, never a virtual one.
  Object* scoped_value_cache = nullptr;
  ThreadExceptions exceptions;
  ThreadHandles handles;
  ThreadWaits waits;
  ThreadListing listing;
  ThreadContinuations continuations;
  std::vector<PendingDefinition> pending_definitions;
  ThreadDebugging debugging;

  // Null if the calling thread is not attached.
  [[gnu::tls_model("initial-exec")]] static inline thread_local JavaThread* current = nullptr;

  // Long loops in C++ call this every microsecond or two.
  void poll() const {
    note_possible_safepoint();
    fermata_poll(carrier.mutator);
  }
};

}  // namespace fermata::vm
