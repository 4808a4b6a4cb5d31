#include "threads/thread_registry.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "objects/lock_word.hpp"
#include "options/options.hpp"
#include "threads/host_signals.hpp"

namespace fermata::vm {
namespace {

// Room beyond the limit for what is pushed unchecked: a native frame, or the frames of a deoptimized one.
constexpr size_t java_stack_reserve = 96 * kib;
// Room on the C++ stack for a collection, and for native methods with their buffers.
constexpr size_t native_stack_reserve = 128 * kib;
// It follows the Java stack, and lets a crash be reported when native code has used up the C++ stack.
constexpr size_t signal_stack_size = 64 * kib;

constexpr size_t usual_first_stack_size = 8 * mib;

constexpr uint32_t most_lock_ids = UINT32_MAX >> lock_owner_shift;

struct Registry {
  Mutex<LockRank::thread_list> lock;  // Guards `live` and `counts`, and is taken only in the running state.
  std::vector<JavaThread*> live;
  ThreadCounts counts;
  uint64_t bytes_of_ended_threads = 0;
  std::atomic<uint32_t> departures{0};  // The futex of await_other_non_daemon_threads.

  Mutex<LockRank::spare_threads> spare_lock;
  std::vector<JavaThread*> spare;
  uint32_t records_issued = 0;
  std::vector<uint32_t> spare_lock_ids;
  // Changes under spare_lock. The one reader without it needs only an estimate.
  std::atomic<uint32_t> unused_lock_ids{most_lock_ids};
};

Registry& registry = immortal<Registry>();

// Needs spare_lock. 0 if none is left.
uint32_t next_lock_id() {
  if (registry.unused_lock_ids == 0) return 0;
  const uint32_t in_use = most_lock_ids - --registry.unused_lock_ids;
  if (registry.spare_lock_ids.empty()) return in_use;
  const uint32_t id = registry.spare_lock_ids.back();
  registry.spare_lock_ids.pop_back();
  return id;
}

JavaThread* take_record() {
  const std::lock_guard lock(registry.spare_lock);
  if (registry.spare.empty()) {
    const uint32_t lock_id = next_lock_id();
    if (lock_id == 0) return nullptr;
    registry.spare.push_back(new JavaThread);
    registry.spare.back()->stack.lock_id = lock_id;
  }
  JavaThread* thread = registry.spare.back();
  registry.spare.pop_back();
  // Spreads consecutive numbers over all 32 bits. The seed is made odd because xorshift never leaves zero.
  constexpr uint32_t golden_ratio_multiplier = 0x9e3779b9;
  thread->carrier.hash_seed = ++registry.records_issued * golden_ratio_multiplier | 1;
  return thread;
}

void set_native_stack_limit(JavaThread& thread) {
  auto [lowest, size] = own_stack();
  // Under `ulimit -s unlimited`, endless recursion on the process's first thread would take all memory.
  if (const size_t most = std::max(usual_first_stack_size, options.thread_stack_size);
      gettid() == getpid() && size > most)
    lowest += std::exchange(size, most) - most;
  const size_t reserve = std::min(native_stack_reserve, size / 2);
  thread.carrier.reserved_native_bytes = reserve / 4;
  thread.carrier.native_stack_limit = lowest + reserve + thread.carrier.reserved_native_bytes;
}

// A thread that came with a signal stack keeps its own.
void use_signal_stack(const JavaThread& thread, bool is_wanted) {
  char* const ours = reinterpret_cast<char*>(thread.stack.base) + thread.stack.bytes - signal_stack_size;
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
  thread->stack.bytes =
      align_up(usable + reserved_java_bytes + java_stack_reserve + signal_stack_size, page_size());
  thread->stack.base = reinterpret_cast<Slot*>(reserve_memory(thread->stack.bytes));
  if (thread->stack.base == nullptr) {
    recycle_thread_record(*thread);
    return nullptr;
  }
  thread->stack.limit = thread->stack.base + usable / sizeof(Slot);
  thread->jni_functions = jni_functions_of_new_threads;
  thread->waits.park_permit.try_take();
  return thread;
}

void recycle_thread_record(JavaThread& thread) {
  if (thread.stack.base != nullptr)
    unreserve_memory(reinterpret_cast<char*>(thread.stack.base), thread.stack.bytes);
  thread.carrier.allocation_buffer = {};
  thread.object = thread.exceptions.pending = thread.exceptions.asynchronous = nullptr;
  thread.current_object = thread.scoped_value_cache = nullptr;
  thread.continuations.buffers = {};
  thread.handles.critical_sections.clear();
  thread.handles.locals.clear();
  thread.listing.is_daemon = thread.carrier.is_in_native = false;
  thread.stack.unmarked = {};
  // spare_lock orders these with the record's next user. For stale readers, see mutator_id_of.
  thread.stack.state = StackState::changing;
  thread.waits.is_suspended = false;
  thread.carrier.os_id = 0;
  thread.carrier.mutator_id = 0;
  for (WaitStatistics* statistics : {&thread.waits.blocked, &thread.waits.waited})
    statistics->count = statistics->nanoseconds = 0;
  const std::lock_guard lock(registry.spare_lock);
  registry.spare.push_back(&thread);
}

uint32_t take_lock_id() {
  const std::lock_guard lock(registry.spare_lock);
  return next_lock_id();
}

void give_back_lock_id(uint32_t id) {
  const std::lock_guard lock(registry.spare_lock);
  registry.spare_lock_ids.push_back(id);
  ++registry.unused_lock_ids;
}

bool has_lock_ids_to_spare() {
  constexpr uint32_t kept_for_platform_threads = most_lock_ids / 16;
  return registry.unused_lock_ids.load(std::memory_order_relaxed) > kept_for_platform_threads;
}

fermata_status bind_current_thread(JavaThread& thread) {
  set_native_stack_limit(thread);
  use_signal_stack(thread, true);
  unblock_vm_signals();
  if (const fermata_status status = fermata_attach(safepoint_domain, "java", &thread.carrier.mutator);
      status != FERMATA_OK) {
    restore_blocked_signals();
    use_signal_stack(thread, false);
    return status;
  }
  fermata_set_user_data(thread.carrier.mutator, &thread);
  pthread_getcpuclockid(pthread_self(), &thread.carrier.cpu_clock);
  thread.carrier.os_id = gettid();
  JavaThread::current = &thread;
  if (checks_safepoint_budget) begin_budget(thread.carrier.mutator);
  // Pairs with the load in mutator_id_of.
  thread.carrier.mutator_id.store(fermata_id(thread.carrier.mutator), std::memory_order_release);
  return FERMATA_OK;
}

void unbind_current_thread(JavaThread& thread) {
  JavaThread::current = nullptr;
  fermata_detach(std::exchange(thread.carrier.mutator, nullptr));
  restore_blocked_signals();
  use_signal_stack(thread, false);
}

void list_thread(JavaThread& thread) {
  const std::lock_guard lock(registry.lock);
  thread.carrier.is_marking = java_barrier.is_marking();
  thread.listing.index = registry.live.size();
  registry.live.push_back(&thread);
}

int32_t count_thread(JavaThread& thread) {
  const std::lock_guard lock(registry.lock);
  ThreadCounts& counts = registry.counts;
  thread.listing.is_counted = true;
  ++counts.started;
  ++counts.live;
  counts.daemons += thread.listing.is_daemon ? 1 : 0;
  return std::exchange(counts.peak, std::max(counts.peak, counts.live));
}

void uncount_thread(JavaThread& thread) {
  {
    const std::lock_guard lock(registry.lock);
    if (!std::exchange(thread.listing.is_counted, false)) return;
    --registry.counts.live;
    registry.counts.daemons -= thread.listing.is_daemon ? 1 : 0;
    // Pairs with the load in await_other_non_daemon_threads; the lock orders them.
    registry.departures.fetch_add(1, std::memory_order_relaxed);
  }
  if (!thread.listing.is_daemon) futex_wake(registry.departures);
}

void forget_failed_start(int32_t earlier_peak) {
  const std::lock_guard lock(registry.lock);
  --registry.counts.started;
  registry.counts.peak = std::max(earlier_peak, registry.counts.live);
}

uint64_t total_bytes_allocated() {
  const std::lock_guard lock(registry.lock);
  uint64_t total = registry.bytes_of_ended_threads;
  for (const JavaThread* thread : registry.live)
    total += thread->carrier.allocation_buffer.sample_bytes_allocated();
  return total;
}

void unlist_thread(JavaThread& thread) {
  FERMATA_VM_ASSERT(!thread.listing.is_counted);
  thread.carrier.allocation_buffer.retire();
  const std::lock_guard lock(registry.lock);
  registry.live.back()->listing.index = thread.listing.index;
  registry.live[thread.listing.index] = registry.live.back();
  registry.live.pop_back();
  registry.bytes_of_ended_threads += thread.carrier.allocation_buffer.bytes_allocated();
}

void with_listed_thread(fermata_thread_id id, FunctionRef<void(const JavaThread&)> use) {
  const std::lock_guard lock(registry.lock);
  for (const JavaThread* thread : registry.live) {
    if (thread->carrier.mutator_id == id) use(*thread);
  }
}

void for_each_running_thread(FunctionRef<void(const JavaThread&)> use) {
  const std::lock_guard lock(registry.lock);
  for (const JavaThread* thread : registry.live) use(*thread);
}

void survey_listed_threads(const JavaThread& thread, FunctionRef<void(const JavaThread&)> use) {
  constexpr size_t threads_per_poll = 32;
  for (size_t index = 0;; thread.poll()) {
    const std::lock_guard lock(registry.lock);
    do {
      if (index >= registry.live.size()) return;
      use(*registry.live[index]);
    } while (++index % threads_per_poll != 0);
  }
}

Ref thread_with_lock_id(uint32_t lock_id) {
  const std::lock_guard lock(registry.lock);
  const auto found =
      std::ranges::find(registry.live, lock_id, [](const JavaThread* live) { return live->stack.lock_id; });
  return found != registry.live.end() ? (*found)->object : nullptr;
}

std::span<JavaThread* const> listed_threads() {
  assert_world_is_stopped();
  return registry.live;
}

std::span<JavaThread* const> listed_threads_for_crash_report() { return registry.live; }

void for_each_thread(FunctionRef<void(JavaThread&)> visit) {
  assert_world_is_stopped();
  for (JavaThread* thread : registry.live) visit(*thread);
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
      if (registry.counts.live - registry.counts.daemons <=
          (thread.listing.is_counted && !thread.listing.is_daemon ? 1 : 0))
        return;
      departures = registry.departures.load(std::memory_order_relaxed);
    }
    const BlockedScope blocked(thread);
    futex_wait(registry.departures, departures);
  }
}

std::vector<Handle> counted_thread_objects(JavaThread& thread) {
  std::vector<Handle> objects;
  const std::lock_guard lock(registry.lock);
  for (const JavaThread* live : registry.live) {
    if (live->listing.is_counted) objects.emplace_back(thread.handles.locals.add(live->object));
  }
  return objects;
}

JavaThread* attach_current_thread(size_t java_stack_size) {
  JavaThread* thread = new_thread_record(java_stack_size);
  if (thread == nullptr) return nullptr;
  if (bind_current_thread(*thread) != FERMATA_OK) {
    recycle_thread_record(*thread);
    return nullptr;
  }
  list_thread(*thread);
  return thread;
}

void name_current_thread(const std::string& name) {
  constexpr size_t kernel_limit = 15;
  pthread_setname_np(pthread_self(), name.substr(0, kernel_limit).c_str());
}

}  // namespace fermata::vm
