// objects/lock_word.hpp has the forms of a lock word.
//
// Any thread may inflate one that has no bias, so even the owner changes it only by compare-and-exchange.
// Those that take a lock acquire, and pair with those that release it.
#include "runtime/monitors/monitors.hpp"

#include <algorithm>

#include "objects/lock_word.hpp"
#include "options/options.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/monitors/biased_locking.hpp"
#include "runtime/monitors/monitor_table.hpp"
#include "threads/events.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

// Counted in spin_pause instructions. Each look at a held lock takes its cache line from the owner, so the
// looks are few and far between.
constexpr int spin_limit = 192, spins_between_looks = 32;

uint32_t owner_in(uint32_t word) {
  if (is_inflated(word)) return monitor_in(word).owner();
  return is_hashed(word) ? 0 : (is_biased(word) ? without_bias(word) : word) >> lock_owner_shift;
}

// False if another thread holds the lock, or a record is needed: for deep recursion, or beside a hash.
bool try_enter(uint32_t id, Object* object) {
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  while (!is_inflated(word)) {
    if (word != 0 &&
        (owner_in(word) != id || (word & recursion_mask) >= most_thin_recursions * one_recursion))
      return false;
    const uint32_t entered = word == 0 ? id << lock_owner_shift : word + one_recursion;
    if (lock_word_of(object).compare_exchange_weak(word, entered, std::memory_order_acquire)) return true;
  }
  return monitor_in(word).try_enter(id);
}

// Spinning is of no use for a hash or the thread's own lock. Relaxed, since inflating looks again.
bool spin_to_enter(const JavaThread& thread, Object* object) {
  const uint32_t word = lock_word_of(object).load(std::memory_order_relaxed);
  if (is_hashed(word) || (is_thin(word) && owner_in(word) == thread.stack.lock_id)) return false;
  for (int spins = 1; spins <= spin_limit && !fermata_poll_pending(thread.carrier.mutator); ++spins) {
    spin_pause();
    if (spins % spins_between_looks == 0 && try_enter(thread.stack.lock_id, object)) return true;
  }
  return false;
}

void require_owner(JavaThread& thread, Ref object) {
  if (!holds_monitor(thread, object))
    throw_new(thread, errors::illegal_monitor_state, "current thread is not owner");
}

// A virtual thread stays on its carrier here and in wait_observed, so that it has its frames for the second
// event.
[[gnu::noinline]] Object* acquire_observed(JavaThread& thread, Ref object) {
  const Root root(thread, object);
  if (!inflate(root.get()).try_enter(thread.stack.lock_id)) {
    show_monitor(thread.waits.contended_monitor, root.get());
    events.monitor_contended(thread, root, /*has_entered=*/false);
    inflate(root.get()).enter(thread);
    show_monitor(thread.waits.contended_monitor, nullptr);
    events.monitor_contended(thread, root, /*has_entered=*/true);
  }
  deflate_if_many(thread);
  return root.get();
}

[[gnu::noinline]] void wait_observed(JavaThread& thread, Handle object, int64_t milliseconds) {
  events.monitor_waiting(thread, object, milliseconds);
  const bool was_notified = inflate(object.get()).wait(thread, milliseconds);
  const bool was_interrupted = !was_notified && take_interrupt(thread);
  events.monitor_waited(thread, object, !was_notified && !was_interrupted);
  if (was_interrupted) throw_new(thread, errors::interrupted);
}

// Only the interpreter and compiled code may unmount, since they have no C++ frame that must be returned to.
[[gnu::always_inline]] inline Object* acquire(JavaThread& thread, Ref object, bool may_unmount) {
  Object* locked = object;
  note_possible_safepoint();
  if (options.use_biased_locking) {
    if (try_enter_biased(thread, locked)) return locked;
    const Root root(thread, locked);
    if (enter_biased(thread, root)) return root.get();
    locked = root.get();
  }
  if (try_enter(thread.stack.lock_id, locked) || spin_to_enter(thread, locked)) return locked;
  if (reports_monitors.load(std::memory_order_relaxed)) [[unlikely]]
    return acquire_observed(thread, locked);
  InflatedMonitor& monitor = inflate(locked);
  if (!may_unmount || thread.stack.continuation == nullptr || !unmounting.to_enter(thread, monitor))
    monitor.enter(thread);
  deflate_if_many(thread);
  return monitor.object;
}

}  // namespace

Object* acquire_monitor(JavaThread& thread, Ref object) { return acquire(thread, object, true); }

void release_monitor(Object* object) {
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_biased(word)) return exit_biased(object, word);
  while (!is_inflated(word)) {
    const uint32_t left = (word & recursion_mask) == 0 ? 0 : word - one_recursion;
    if (lock_word_of(object).compare_exchange_weak(word, left, std::memory_order_acq_rel)) return;
  }
  monitor_in(word).exit();
}

void enter_monitor(JavaThread& thread, Ref object, Frame* frame) {
  Object* locked = acquire(thread, object, frame != nullptr && frame->is_interpreted());
  thread.stack.held_monitors.push_back({locked, frame});
}

bool exit_monitor(JavaThread& thread, Ref object, Frame* frame) {
  auto& held = thread.stack.held_monitors;
  const auto entry = std::find(held.rbegin(), held.rend(), HeldMonitor{object, frame});
  if (entry == held.rend()) return false;
  held.erase(std::next(entry).base());
  release_monitor(object);
  return true;
}

bool holds_monitor(const JavaThread& thread, Ref object) {
  return monitor_owner_id(object) == thread.stack.lock_id;
}

uint32_t monitor_owner_id(Object* object) {
  return owner_in(lock_word_of(object).load(std::memory_order_acquire));
}

void wait_on_monitor(JavaThread& thread, Handle object, int64_t milliseconds) {
  if (milliseconds < 0) throw_new(thread, errors::illegal_argument, "timeout value is negative");
  require_owner(thread, object);
  if (reports_monitors.load(std::memory_order_relaxed)) [[unlikely]]
    return wait_observed(thread, object, milliseconds);
  if (take_interrupt(thread)) {
    count_instant_wait(thread);
    throw_new(thread, errors::interrupted);
  }

  if (thread.stack.continuation != nullptr) unmounting.to_wait(thread, inflate(object.get()), milliseconds);
  // A notified thread keeps its interrupt for later, so that the notification is not lost.
  if (!inflate(object.get()).wait(thread, milliseconds) && take_interrupt(thread))
    throw_new(thread, errors::interrupted);
}

void notify_monitor(JavaThread& thread, Ref object, bool all) {
  require_owner(thread, object);
  const uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  note_possible_safepoint();
  if (is_inflated(word)) monitor_in(word).notify(thread, all);
}

}  // namespace fermata::vm
