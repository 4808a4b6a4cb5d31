#include "runtime/continuations/mounting.hpp"

#include "frames/compiler.hpp"
#include "frames/frozen_stack.hpp"
#include "platform/release.hpp"
#include "runtime/continuations/thaw.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/monitors.hpp"
#include "runtime/monitors/virtual_waiter.hpp"
#include "threads/events.hpp"
#include "threads/thread_registry.hpp"
#include "threads/virtual_thread_fields.hpp"

namespace fermata::vm {
namespace {

constinit KnownMethod enter_method{"jdk/internal/vm/Continuation", "enter",
                                   "(Ljdk/internal/vm/Continuation;Z)V"};

// Lock ids are too few for every virtual thread to have one. But no lock word has the id of a thread that
// owns no monitor, so such a thread borrows its carrier's spare id for each turn.
void switch_to_own_lock_id(JavaThread& thread, ContinuationEntry& entry, uint32_t id) {
  entry.is_lock_id_frozen = id != 0;
  if (id == 0) id = std::exchange(thread.continuations.spare_lock_id, 0);
  if (id == 0) id = take_lock_id();
  if (id == 0) throw_out_of_memory(thread, "unable to mount a virtual thread: too many threads own monitors");
  entry.carrier_lock_id = std::exchange(thread.stack.lock_id, id);
}

void switch_to_carrier_lock_id(JavaThread& thread, const ContinuationEntry& entry) {
  // The thread has ended with monitors that JNI has entered, and the id's next user must not own those.
  while (thread.stack.held_monitors.size() > entry.held_monitors)
    static_cast<void>(exit_monitor(thread, thread.stack.held_monitors.back().object, nullptr));
  const uint32_t id = std::exchange(thread.stack.lock_id, entry.carrier_lock_id);
  if (entry.is_lock_id_frozen) return;
  if (const uint32_t second = std::exchange(thread.continuations.spare_lock_id, id))
    give_back_lock_id(second);
}

// Unlike call_with_slots, this does not pin the continuation.
void start(JavaThread& thread, const ContinuationEntry& entry) {
  Method* const enter = enter_method.get(thread);
  Slot* const arguments = thread.stack.top();
  arguments[0] = Slot::of(entry.continuation());
  arguments[1] = Slot::of(false);
  check_stacks_for_call(thread, enter, arguments);
  // Pairs with the stores that compile the method.
  const MethodEntry method_entry = enter->entry.load(std::memory_order_acquire);
  const bool is_compiled = compiler != nullptr && method_entry == compiler->compiled_entry;
  is_compiled ? compiler->call(thread, enter, arguments) : method_entry(thread, enter, arguments);
}

// Leaves an exception pending. Returns at once if the thread still cannot enter the monitor that it wants.
void resume(JavaThread& thread, ContinuationEntry& entry, Ref chunk) {
  const frozen::Details details = frozen::details_of(chunk);
  if (details.waiter != nullptr && !details.waiter->enter_or_queue(thread.stack.lock_id)) return;
  entry.is_lock_id_frozen = false;
  entry.frozen = frozen::frames_of(chunk);
  entry.frozen_locks = details.locks;
  continuation_fields::chunk.set(entry.continuation(), nullptr);
  thaw_and_run(thread, details.waiter);
}

// In any other state, the JDK is in the middle of parking or yielding, and could not resume the thread.
bool may_unmount_for_monitor(const JavaThread& thread) {
  const ContinuationEntry& entry = *thread.stack.continuation;
  return entry.carrier_lock_id != 0 && !is_plainly_pinned(thread) &&
         virtual_thread_fields::state.get(thread.current_object) == VirtualThreadState::running;
}

// Null if the thread has to stay on its carrier. Otherwise the frozen stack owns the result.
VirtualWaiter* freeze_for(JavaThread& thread, InflatedMonitor& monitor, uint32_t unowned_entries) {
  if (!may_unmount_for_monitor(thread)) return nullptr;
  auto waiter = std::make_unique<VirtualWaiter>(monitor, thread.current_object);
  try {
    return freeze(thread, {waiter.get(), unowned_entries}) == Pinned::no ? waiter.release() : nullptr;
  } catch (const JavaException&) {
    take_pending_exception(thread);
    return nullptr;
  }
}

}  // namespace

Turn::Turn(JavaThread& thread, bool is_virtual_thread) : thread_(thread) {
  check_native_stack(thread);
  if (is_virtual_thread && reports_virtual_threads.load(std::memory_order_relaxed)) [[unlikely]]
    events.virtual_thread_mounting(thread);
  ExecutionStack& stack = thread.stack;
  entry_.outer = stack.continuation;
  entry_.frame = stack.top_frame;
  entry_.held_monitors = stack.held_monitors.size();
  entry_.calls_from_cpp = stack.calls_from_cpp;
  entry_.is_virtual_thread = is_virtual_thread;
  if (is_virtual_thread && jdk_release().virtual_threads_own_monitors) {
    const Ref chunk = continuation_fields::chunk.get(entry_.continuation());
    switch_to_own_lock_id(thread, entry_, chunk != nullptr ? frozen::details_of(chunk).lock_id : 0);
  }
  entry_.outer_pins = std::exchange(stack.pins, 0);
  stack.continuation = &entry_;
}

Turn::~Turn() {
  // A Root that a yield had jumped past would lie in the dead part of the C++ stack.
  FERMATA_VM_ASSERT(thread_.handles.roots == nullptr ||
                    static_cast<const void*>(thread_.handles.roots) > this);
  thread_.stack.continuation = entry_.outer;
  thread_.stack.pins = entry_.outer_pins;
  if (entry_.carrier_lock_id != 0) switch_to_carrier_lock_id(thread_, entry_);
  if (entry_.is_virtual_thread && reports_virtual_threads.load(std::memory_order_relaxed)) [[unlikely]]
    events.virtual_thread_unmounted(thread_);
}

void Turn::run() {
  const Ref chunk = continuation_fields::chunk.get(entry_.continuation());
  chunk != nullptr ? resume(thread_, entry_, chunk) : start(thread_, entry_);
  if (thread_.exceptions.pending != nullptr) throw JavaException();
}

Pinned yield_continuation(JavaThread& thread) {
  if (thread.stack.continuation == nullptr) throw_new(thread, errors::illegal_state, "not in a continuation");
  const Pinned reason = freeze(thread, {});
  if (reason == Pinned::no) leave_frozen_frames(thread);
  return reason;
}

bool unmount_to_enter(JavaThread& thread, InflatedMonitor& monitor) {
  if (monitor.try_enter(thread.stack.lock_id)) return true;
  // A compiled frame's site lists the monitor as held already.
  const bool is_compiled = (thread.stack.top_frame->flags & Frame::is_compiled) != 0;
  VirtualWaiter* const waiter = freeze_for(thread, monitor, is_compiled ? 1 : 0);
  if (waiter == nullptr) return false;
  if (!waiter->enter_or_queue(thread.stack.lock_id)) leave_frozen_frames(thread);
  cancel_freeze(thread);
  delete waiter;
  return true;
}

void unmount_to_wait(JavaThread& thread, InflatedMonitor& monitor, int64_t milliseconds) {
  VirtualWaiter* const waiter = freeze_for(thread, monitor, monitor.times_entered());
  if (waiter == nullptr) return;
  waiter->begin_waiting(milliseconds);
  leave_frozen_frames(thread);
}

}  // namespace fermata::vm
