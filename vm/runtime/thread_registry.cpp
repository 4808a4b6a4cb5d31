#include "runtime/thread_registry.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/allocation.hpp"
#include "runtime/calls.hpp"
#include "runtime/monitors.hpp"
#include "runtime/reserved_stack.hpp"
#include "runtime/safepoints.hpp"
#include "support/host_signals.hpp"
#include "support/options.hpp"

namespace fermata::vm {
namespace {

// Room beyond the limit for what is pushed unchecked: a native frame, or the frames of a deoptimized one.
constexpr size_t java_stack_reserve = 96 * kib;
// Room on the C++ stack for a collection, and for native methods with their buffers.
constexpr size_t native_stack_reserve = 128 * kib;
// It follows the Java stack, and lets a crash be reported when native code has used up the C++ stack.
constexpr size_t signal_stack_size = 64 * kib;

constexpr size_t usual_first_stack_size = 8 * mib;

struct Registry {
  std::mutex lock;  // Guards `live` and `counts`, and is taken only in the running state.
  std::vector<JavaThread*> live;
  ThreadCounts counts;
  uint64_t bytes_of_ended_threads = 0;
  std::atomic<uint32_t> departures{0};  // The futex of await_other_non_daemon_threads.

  std::mutex spare_lock;
  std::vector<JavaThread*> spare;
  uint32_t records_made = 0, records_issued = 0;
};

Registry& registry = immortal<Registry>();
constinit KnownClass thread_array{"[Ljava/lang/Thread;"};

JavaThread* take_record() {
  const std::lock_guard lock(registry.spare_lock);
  if (registry.spare.empty()) {
    if (registry.records_made == UINT32_MAX >> lock_owner_shift) return nullptr;
    registry.spare.push_back(new JavaThread);
    registry.spare.back()->lock_id = ++registry.records_made;
  }
  JavaThread* thread = registry.spare.back();
  registry.spare.pop_back();
  thread->hash_seed = ++registry.records_issued * 0x9e3779b9 | 1;
  return thread;
}

void set_native_stack_limit(JavaThread& thread) {
  auto [lowest, size] = own_stack();
  // Under `ulimit -s unlimited`, endless recursion on the process's first thread would take all memory.
  if (const size_t most = std::max(usual_first_stack_size, options.thread_stack_size);
      gettid() == getpid() && size > most)
    lowest += std::exchange(size, most) - most;
  const size_t reserve = std::min(native_stack_reserve, size / 2);
  thread.reserved_native_bytes = reserve / 4;
  thread.native_stack_limit = lowest + reserve + thread.reserved_native_bytes;
}

// A thread that came with a signal stack keeps its own.
void use_signal_stack(const JavaThread& thread, bool is_wanted) {
  char* const ours = reinterpret_cast<char*>(thread.stack_base) + thread.stack_bytes - signal_stack_size;
  stack_t current{};
  sigaltstack(nullptr, &current);
  if (is_wanted ? (current.ss_flags & SS_DISABLE) == 0 : current.ss_sp != ours) return;
  const stack_t wanted{.ss_sp = ours, .ss_flags = is_wanted ? 0 : SS_DISABLE, .ss_size = signal_stack_size};
  sigaltstack(&wanted, nullptr);
}

}  // namespace

JavaThread* new_thread_record(size_t java_stack_size) {
  JavaThread* thread = take_record();
  if (thread == nullptr) return nullptr;
  // Twice the size, because programs choose it with HotSpot's smaller compiled frames in mind.
  const size_t usable = 2 * std::clamp(java_stack_size, 32 * kib, gib);
  thread->stack_bytes =
      align_up(usable + reserved_java_bytes + java_stack_reserve + signal_stack_size, page_size());
  thread->stack_base = reinterpret_cast<Slot*>(reserve_memory(thread->stack_bytes));
  if (thread->stack_base == nullptr) {
    recycle_thread_record(*thread);
    return nullptr;
  }
  thread->stack_limit = thread->stack_base + usable / sizeof(Slot);
  thread->jni_functions = execution_hooks.jni_functions;
  thread->park_permit.try_take();
  return thread;
}

void recycle_thread_record(JavaThread& thread) {
  if (thread.stack_base != nullptr)
    unreserve_memory(reinterpret_cast<char*>(thread.stack_base), thread.stack_bytes);
  thread.allocation_buffer = {};
  thread.object = thread.pending_exception = thread.asynchronous_exception = nullptr;
  thread.critical_sections.clear();
  thread.local_references.clear();
  thread.is_daemon = thread.is_in_native = false;
  thread.unmarked_stack = {};
  // spare_lock orders these with the record's next user. For stale readers, see mutator_id_of.
  thread.stack_state = StackState::changing;
  thread.is_suspended = false;
  thread.os_id = 0;
  thread.mutator_id = 0;
  for (WaitStatistics* statistics : {&thread.blocked, &thread.waited})
    statistics->count = statistics->nanoseconds = 0;
  const std::lock_guard lock(registry.spare_lock);
  registry.spare.push_back(&thread);
}

fermata_status bind_current_thread(JavaThread& thread) {
  set_native_stack_limit(thread);
  use_signal_stack(thread, true);
  unblock_vm_signals();
  if (const fermata_status status = fermata_attach(safepoint_domain(), "java", &thread.mutator);
      status != FERMATA_OK) {
    restore_blocked_signals();
    use_signal_stack(thread, false);
    return status;
  }
  fermata_set_user_data(thread.mutator, &thread);
  pthread_getcpuclockid(pthread_self(), &thread.cpu_clock);
  thread.os_id = gettid();
  JavaThread::current = &thread;
  if (checks_safepoint_budget) begin_budget(thread.mutator);
  // Pairs with the load in mutator_id_of.
  thread.mutator_id.store(fermata_id(thread.mutator), std::memory_order_release);
  return FERMATA_OK;
}

void unbind_current_thread(JavaThread& thread) {
  JavaThread::current = nullptr;
  fermata_detach(std::exchange(thread.mutator, nullptr));
  restore_blocked_signals();
  use_signal_stack(thread, false);
}

void list_thread(JavaThread& thread) {
  const std::lock_guard lock(registry.lock);
  thread.is_marking = is_marking;
  thread.live_index = registry.live.size();
  registry.live.push_back(&thread);
}

int32_t count_thread(JavaThread& thread) {
  const std::lock_guard lock(registry.lock);
  ThreadCounts& counts = registry.counts;
  thread.is_counted = true;
  ++counts.started;
  ++counts.live;
  counts.daemons += thread.is_daemon ? 1 : 0;
  return std::exchange(counts.peak, std::max(counts.peak, counts.live));
}

void uncount_thread(JavaThread& thread) {
  {
    const std::lock_guard lock(registry.lock);
    if (!std::exchange(thread.is_counted, false)) return;
    --registry.counts.live;
    registry.counts.daemons -= thread.is_daemon ? 1 : 0;
    // Pairs with the load in await_other_non_daemon_threads; the lock orders them.
    registry.departures.fetch_add(1, std::memory_order_relaxed);
  }
  if (!thread.is_daemon) futex_wake(registry.departures);
}

void forget_failed_start(int32_t earlier_peak) {
  const std::lock_guard lock(registry.lock);
  --registry.counts.started;
  registry.counts.peak = std::max(earlier_peak, registry.counts.live);
}

uint64_t bytes_allocated_by_ended_threads() { return registry.bytes_of_ended_threads; }

void unlist_thread(JavaThread& thread) {
  FERMATA_VM_ASSERT(!thread.is_counted);
  thread.allocation_buffer.retire();
  const std::lock_guard lock(registry.lock);
  registry.live.back()->live_index = thread.live_index;
  registry.live[thread.live_index] = registry.live.back();
  registry.live.pop_back();
  registry.bytes_of_ended_threads += thread.allocation_buffer.bytes_allocated();
}

void with_listed_thread(fermata_thread_id id, FunctionRef<void(const JavaThread&)> use) {
  const std::lock_guard lock(registry.lock);
  for (const JavaThread* thread : registry.live) {
    if (thread->mutator_id == id) use(*thread);
  }
}

Ref thread_with_lock_id(uint32_t lock_id) {
  const std::lock_guard lock(registry.lock);
  const auto found = std::ranges::find(registry.live, lock_id, &JavaThread::lock_id);
  return found != registry.live.end() ? (*found)->object : nullptr;
}

std::span<JavaThread* const> listed_threads() { return registry.live; }

void for_each_thread(FunctionRef<void(JavaThread&)> visit) {
  for (JavaThread* thread : registry.live) visit(*thread);
}

Ref live_thread_objects(JavaThread& thread) {
  Class* array_class = thread_array.get(thread);
  const LocalScope scope(thread);
  std::vector<Handle> objects;
  {
    const std::lock_guard lock(registry.lock);
    for (const JavaThread* live : registry.live) {
      if (live->is_counted) objects.emplace_back(thread.local_references.add(live->object));
    }
  }
  const Ref array = new_array(thread, array_class, static_cast<int32_t>(objects.size()));
  for (int32_t index = 0; const Handle object : objects) store_element(array, index++, object.get());
  return array;
}

ThreadCounts thread_counts() {
  const std::lock_guard lock(registry.lock);
  return registry.counts;
}

void reset_peak_thread_count() {
  const std::lock_guard lock(registry.lock);
  registry.counts.peak = registry.counts.live;
}

void await_other_non_daemon_threads(JavaThread& thread) {
  for (;;) {
    uint32_t departures = 0;
    {
      const std::lock_guard lock(registry.lock);
      if (registry.counts.live - registry.counts.daemons <= (thread.is_counted && !thread.is_daemon ? 1 : 0))
        return;
      departures = registry.departures.load(std::memory_order_relaxed);
    }
    const BlockedScope blocked(thread);
    futex_wait(registry.departures, departures);
  }
}

}  // namespace fermata::vm
