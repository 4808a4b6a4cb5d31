// What the VM keeps for a thread, and the scopes in which a thread leaves the running state.
//
// VM code runs in the library's running state, so no stop can happen between its safepoints. A record is
// recycled but never freed: waking a thread that has just exited is a spurious wake-up, not a fault.
#pragma once

#include <fermata/fermata.h>
#include <sys/types.h>

#include <atomic>
#include <vector>

#include "heap/allocation_buffer.hpp"
#include "runtime/frame.hpp"
#include "runtime/reference_table.hpp"
#include "runtime/safepoint_budget.hpp"
#include "support/system.hpp"

namespace fermata::vm {

class Root;

struct HeldMonitor {
  Object* object;
  Frame* frame;  // Null if JNI or the VM took it.
  bool operator==(const HeldMonitor&) const = default;
};

// An array that must not move, because C code has its address. See natives/jni/critical_sections.cpp.
struct CriticalSection {
  Object* array;
  bool is_committed = false;
  const Frame* committed_in = nullptr;  // Null if the thread had no frames.
};

// A class whose supertypes a thread is loading.
struct PendingDefinition {
  const Loader* loader;
  std::string_view name;
  bool operator==(const PendingDefinition&) const = default;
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

// What the marker has yet to see of a thread. See runtime/watermarks.hpp.
struct UnmarkedStack {
  bool is_whole = false;  // The thread has not run since marking began.
  bool is_being_shown = false;
  Frame* guard = nullptr;  // Otherwise: the frames older than this one, if any.
};

// A young collection need not scan again a stack that has stood still since it referred only to old objects.
enum class StackState : uint8_t { changing, still, still_and_old };

// Aligned so that compiled code finds a zero in the lowest byte of its address.
class alignas(256) JavaThread {
 public:
  // A JNIEnv* points here, so this comes first.
  const void* jni_functions = nullptr;
  fermata_thread* mutator = nullptr;
  Frame* top_frame = nullptr;
  Slot* stack_limit = nullptr;  // Frames that end beyond it overflow. A reserve follows.
  AllocationBuffer allocation_buffer;
  uint32_t lock_id = 0;     // Names the owner in lock words; never 0.
  bool is_marking = false;  // A copy of the global in heap/barrier.hpp, for compiled code.
  // Set while the thread stands still, together with dooming its compiled frames.
  bool must_interpret = false;

  // Roots.
  Object* object = nullptr;  // The java.lang.Thread.
  Object* pending_exception = nullptr;
  // From Thread.stop. The poll stays armed until the interpreter has taken it.
  Object* asynchronous_exception = nullptr;
  Object* contended_monitor = nullptr;  // While entering.
  Object* awaited_monitor = nullptr;    // While in Object.wait.
  Root* roots = nullptr;
  std::vector<HeldMonitor> held_monitors;  // Oldest first; one entry for each time entered.
  std::vector<CriticalSection> critical_sections;
  LocalReferences local_references;

  Slot* stack_base = nullptr;
  size_t stack_bytes = 0;
  const char* native_stack_limit = nullptr;
  // See runtime/reserved_stack.hpp. The user is a Frame or a compiled frame's return slot, and null as a
  // rule.
  size_t reserved_native_bytes = 0;
  const void* reserved_stack_user = nullptr;
  std::atomic<fermata_thread_id> mutator_id{0};  // 0 until the thread has attached itself.
  size_t live_index = 0;
  pid_t os_id = 0;
  clockid_t cpu_clock = 0;
  bool is_daemon = false;
  bool is_counted = false;  // Among the live threads that Java sees.
  bool is_in_native = false;
  // Relaxed, since stops order the frames themselves. The thread's stores pair with the collector's exchange.
  std::atomic<StackState> stack_state{StackState::changing};
  bool is_throwing_out_of_memory = false;
  std::atomic<bool> is_suspended{false};  // By Thread.suspend.
  UnmarkedStack unmarked_stack;
  // The target of this thread's handshake may add to its local references while the marker reads them.
  std::mutex handles_lock;
  uint32_t hash_seed = 0;
  WaitStatistics blocked, waited;
  std::vector<PendingDefinition> pending_definitions;

  Permit park_permit;
  Permit wait_permit;  // For Object.wait and Thread.sleep.

  // Null if the calling thread is not attached.
  [[gnu::tls_model("initial-exec")]] static inline thread_local JavaThread* current = nullptr;

  // Where C++ puts the arguments of a call.
  Slot* stack_top() const {
    return top_frame != nullptr ? top_frame->locals + top_frame->method->frame_slots : stack_base;
  }

  // Long loops in C++ call this every microsecond or two.
  void poll() const {
    note_possible_safepoint();
    fermata_poll(mutator);
  }
};

// Handshakes may run within a transition, so the stack counts as still only between the two.
inline void enter_blocked(JavaThread& thread) {
  note_possible_safepoint();
  if (checks_safepoint_budget) [[unlikely]]
    pause_budget();
  fermata_enter_blocked(thread.mutator);
  thread.stack_state.store(StackState::still, std::memory_order_relaxed);
}

inline void leave_blocked(JavaThread& thread) {
  thread.stack_state.store(StackState::changing, std::memory_order_relaxed);
  fermata_leave_blocked(thread.mutator);
  if (checks_safepoint_budget) [[unlikely]]
    resume_budget();
}

// False, and still blocked, if a stop, a handshake or a suspension would hold the thread.
inline bool try_leave_blocked(JavaThread& thread) {
  thread.stack_state.store(StackState::changing, std::memory_order_relaxed);
  if (!fermata_try_leave_blocked(thread.mutator)) return false;
  if (checks_safepoint_budget) [[unlikely]]
    resume_budget();
  return true;
}

// For waiting, and for long work that touches only immovable arrays held in handles.
class BlockedScope {
 public:
  [[nodiscard]] explicit BlockedScope(JavaThread& thread) : thread_(thread) { enter_blocked(thread); }
  ~BlockedScope() { leave_blocked(thread_); }
  BlockedScope(const BlockedScope&) = delete;
  BlockedScope& operator=(const BlockedScope&) = delete;

 private:
  JavaThread& thread_;
};

// An interlude within a BlockedScope.
class RunningScope {
 public:
  [[nodiscard]] explicit RunningScope(JavaThread& thread) : thread_(thread) { leave_blocked(thread); }
  ~RunningScope() { enter_blocked(thread_); }
  RunningScope(const RunningScope&) = delete;
  RunningScope& operator=(const RunningScope&) = delete;

 private:
  JavaThread& thread_;
};

inline void enter_native(JavaThread& thread) {
  note_possible_safepoint();
  if (checks_safepoint_budget) [[unlikely]]
    pause_budget();
  thread.is_in_native = true;
  fermata_enter_native(thread.mutator);
  thread.stack_state.store(StackState::still, std::memory_order_relaxed);
}

// Waits while the world is stopped.
inline void leave_native(JavaThread& thread) {
  thread.stack_state.store(StackState::changing, std::memory_order_relaxed);
  fermata_leave_native(thread.mutator);
  thread.is_in_native = false;
  if (checks_safepoint_budget) [[unlikely]]
    resume_budget();
}

// Around a call into foreign code, which may call back through JNI.
class NativeScope {
 public:
  [[nodiscard]] explicit NativeScope(JavaThread& thread) : thread_(thread) { enter_native(thread); }
  ~NativeScope() { leave_native(thread_); }
  NativeScope(const NativeScope&) = delete;
  NativeScope& operator=(const NativeScope&) = delete;

 private:
  JavaThread& thread_;
};

// The frame of a native method, which makes its reference arguments roots. The stack's reserve has room for
// it.
class NativeFrame {
 public:
  [[nodiscard]] NativeFrame(JavaThread& thread, Method* method, Slot* arguments) : thread_(thread) {
    auto* frame = reinterpret_cast<Frame*>(arguments + method->argument_slots);
    *frame = {thread.top_frame, method, nullptr, arguments, 0};
    thread.top_frame = frame;
  }
  ~NativeFrame() { thread_.top_frame = thread_.top_frame->caller; }
  NativeFrame(const NativeFrame&) = delete;
  NativeFrame& operator=(const NativeFrame&) = delete;

 private:
  JavaThread& thread_;
};

}  // namespace fermata::vm
