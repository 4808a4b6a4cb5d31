// Invariant: a thread that is inside is in the active set, and was let in by admit(), or by a look at
// the gate and the poll word that found nothing for admit() to do.
//
// A thread coming inside first says so and then looks; a requester first says so and then looks. All
// four accesses are seq_cst, so one side sees the other. Inline native transitions alone are weaker,
// and Visibility makes up for that.
#include "protocol/transitions.hpp"

#include "protocol/absence.hpp"
#include "protocol/domain.hpp"
#include "protocol/handshake.hpp"

namespace fermata::internal {
namespace {

enum class Arrival {
  at_poll,
  preempted,
  from_outside,
  unwinding  // A callback has unwound out of an earlier attempt to admit the thread.
};

// Pairs with Thread::arm, and with the beginning and end of a Claim.
uint32_t pending_bits(Thread& thread) {
  return thread.bits().load(FERMATA_KEY(thread_sees_poll_word, seq_cst)) & FERMATA_POLL_MASK;
}

// Wakes the requesters that sleep until this thread is safe.
void announce_safe(Thread& thread) {
  const uint32_t bits = pending_bits(thread);
  if ((bits & bit::counted) != 0) thread.domain.gate.uncount(thread);
  if ((bits & bit::handshake) != 0) thread.events.notify_all();
}

void declare_inside(Thread& thread, uint32_t state) {
  thread.checked_state = state;
  // Pairs with Thread::is_safe.
  thread.published_state().store(state, FERMATA_KEY(thread_comes_inside, seq_cst_before_update));
  thread.domain.registry.active.insert(thread);
}

template <typename Wait>
void wait_while_held(Thread& thread, Arrival arrival, Wait wait) {
  if (thread.next_membership == &thread || arrival == Arrival::preempted) return wait();
  const Absence elsewhere(&thread, Absence::Own::is_held);
  wait();
}

// Waits out the stop in progress, but not the one after it. False if the thread is a part of that stop.
bool answer_stop(Thread& thread, Arrival arrival) {
  Gate& gate = thread.domain.gate;
  const uint64_t epoch = gate.epoch();
  const bool is_closed = Gate::is_closed(epoch);
  if (!is_closed && (pending_bits(thread) & (bit::stop | bit::counted)) == 0) return true;
  const bool is_part = is_closed && thread.stopped_by.load(relaxed) == epoch;
  // Pairs with Rendezvous::has_arrived, which publishes the thread's writes to the operation.
  if (is_closed) thread.stopped_by.store(epoch, FERMATA_KEY(thread_answers, release));

  // Pairs with Thread::arm and Gate::count.
  const uint32_t bits =
      thread.bits().fetch_clear(bit::stop | bit::counted, FERMATA_KEY(thread_disarms, acq_rel));
  if ((bits & bit::counted) != 0) gate.count_down(thread);
  // The bit just cleared may have been a later stop's.
  if ((bits & bit::stop) != 0 && gate.epoch() != epoch) thread.arm(bit::stop);

  if (is_closed && !is_part) {
    const ErrnoGuard guard;
    const bool may_help =
        (arrival == Arrival::at_poll || arrival == Arrival::preempted) && (bits & bit::suspended) == 0;
    wait_while_held(thread, arrival, [&] { gate.await_open(epoch, may_help); });
  }
  return !is_part;
}

bool is_suspended(Thread& thread, uint32_t bits) {
  // A callback is finished first, since others are waiting for it.
  return (bits & bit::suspended) != 0 && !thread.in_callback.load(relaxed);
}

bool is_held(Thread& thread, uint32_t bits) {
  return (bits & bit::claimed) != 0 || is_suspended(thread, bits);
}

// Waits, as blocked, for the end of a claim or a suspension.
void await_release(Thread& thread) {
  constexpr uint64_t spin_ns = 2'000;
  const uint32_t state = thread.own_state();
  go_outside(thread, state::blocked);
  for (;;) {
    thread.events.await([&] { return !is_suspended(thread, pending_bits(thread)); }, 0);
    // Without this, back-to-back handshakes could keep the thread out for ever.
    thread.bits().fetch_or(bit::resuming, seq_cst);
    thread.events.await([&] { return (pending_bits(thread) & bit::claimed) == 0; }, spin_ns);
    if (!is_suspended(thread, pending_bits(thread))) break;
    thread.bits().fetch_clear(bit::resuming, seq_cst);
    thread.events.notify_all();
  }
  declare_inside(thread, state);
  thread.bits().fetch_clear(bit::resuming, seq_cst);
}

void call_watermark_handler(Thread& thread, uintptr_t frame) {
  const uintptr_t mark = thread.mark().load(relaxed);
  const fermata_options& options = thread.domain.options;
  if (frame < mark || options.on_watermark == nullptr) return;
  const CallbackScope callback(thread);
  const uintptr_t next = options.on_watermark(&thread, frame, options.handler_arg);
  // If the handler let a stop in, and that stop began a new round, its mark stands.
  if ((thread.bits().load(relaxed) & bit::watermark) == 0)
    thread.mark().compare_exchange(mark, next, relaxed);
}

// Returns with the newest frame processed, and every frame up to `frame`.
void process_watermark(Thread& thread, uintptr_t frame) {
  if (thread.in_callback.load(relaxed)) return;
  const auto is_top_marked = [&] { return (thread.bits().load(relaxed) & bit::watermark) != 0; };
  do {
    if (is_top_marked()) thread.bits().fetch_clear(bit::watermark, relaxed);
    call_watermark_handler(thread, frame);
  } while (is_top_marked());
}

// What stops and handshakes have left for the thread to do before it runs.
void catch_up(Thread& thread, uint32_t bits) {
  if (const uint64_t version = thread.domain.gate.code_version(); version != thread.code_version) {
    thread.code_version = version;
    instruction_fence();
  }
  if ((bits & bit::watermark) != 0) process_watermark(thread, FERMATA_WATERMARK_TOP);
}

void answer_everything(Thread& thread, Arrival arrival) {
  constexpr uint32_t needs_callback = bit::handshake | bit::watermark;
  while (answer_stop(thread, arrival)) {
    const uint32_t bits = pending_bits(thread);
    if (!is_held(thread, bits)) {
      catch_up(thread, bits);
      if ((bits & needs_callback) == 0 || thread.in_callback.load(relaxed) || arrival == Arrival::unwinding)
        break;
      run_own_handshakes(thread);
      catch_up(thread, pending_bits(thread));
      if (!is_suspended(thread, pending_bits(thread))) break;
    }
    wait_while_held(thread, arrival, [&] { await_release(thread); });
  }
  thread.domain.poll_pages.refresh(thread);
}

// The thread is declared inside. Returns when it may run, and unwinds no sooner than that.
void admit(Thread& thread, Arrival arrival, bool drops_context) {
  const auto drop_context = [&thread, drops_context] {
    if (drops_context) thread.context.invalidate();
  };
  ScopeExit finish_while_unwinding([&] {
    const ScopeExit drop(drop_context);
    if (!thread.is_outside()) answer_everything(thread, Arrival::unwinding);
  });
  answer_everything(thread, arrival);
  finish_while_unwinding.dismiss();
  drop_context();
}

// A context that others may be reading stays: the thread is then within the frame that saved it.
bool may_replace_context(Thread& thread) { return !thread.context.valid() || !is_part_of_stop(thread); }

void save_context(Thread& thread, const CalleeSaved& registers, Frame frame) {
  thread.replaced_context = may_replace_context(thread);
  if (!thread.replaced_context) return;
  thread.context.saved.assign(registers);
  thread.context.interrupted = nullptr;
  thread.context.snapshots = 0;
  if (frame == Frame::lasts || thread.domain.has(FERMATA_PRECISE_ROOTS)) return;
  Fiber& fiber = *thread.fiber;
  thread.context.snapshots =
      fiber.snapshots.take(registers, fiber.stack, thread.domain.options.on_misuse != nullptr);
}

void forget_snapshots(Thread& thread, const void* stack_pointer) {
  Fiber& fiber = *thread.fiber;
  if (fiber.stack.contains(stack_pointer)) fiber.snapshots.note_return(stack_pointer);
}

void cross_inside(Thread& thread, uint32_t state, bool drops_context) {
  declare_inside(thread, state);
  if (Gate::is_closed(thread.domain.gate.epoch()) || pending_bits(thread) != 0)
    return admit(thread, Arrival::from_outside, drops_context);
  catch_up(thread, 0);
  if (drops_context) thread.context.invalidate();
}

// Undoes save_context() and go_outside().
void return_inside(Thread& thread, uint32_t state, const void* stack_pointer) {
  cross_inside(thread, state, thread.replaced_context);
  forget_snapshots(thread, stack_pointer);
}

void stop_here(Thread& thread, Arrival arrival, const Interrupted* interrupted) {
  // The load also orders the look at the gate after the arming that the inline poll saw.
  if (pending_bits(thread) == 0) return thread.domain.poll_pages.refresh(thread);
  const bool replaces = may_replace_context(thread);
  if (replaces) capture_context(thread, interrupted);
  admit(thread, arrival, replaces);
  // Forbids a tail call, which would free the frame that holds the caller's spilled registers.
  __atomic_signal_fence(seq_cst);
}

// True if it has called the handler, after which the caller may be on another fiber's thread.
bool deliver_requests(Thread& thread) {
  if ((thread.bits().load(relaxed) & bit::request) == 0) return false;
  if (thread.own_state() != state::running || thread.in_callback.load(relaxed) || is_part_of_stop(thread))
    return false;
  // Pairs with fermata_request, which sets the two words in the opposite order.
  thread.bits().fetch_clear(bit::request, seq_cst);
  const uint32_t due =
      thread.requests.fetch_clear(~thread.deferred_requests, seq_cst) & ~thread.deferred_requests;
  thread.domain.poll_pages.refresh(thread);
  const fermata_options& options = thread.domain.options;
  if (due == 0 || options.on_request == nullptr) return false;
  const ErrnoGuard guard;
  options.on_request(&thread, due, options.handler_arg);
  return true;
}

}  // namespace

bool is_part_of_stop(Thread& thread) {
  const uint64_t epoch = thread.domain.gate.epoch();
  return Gate::is_closed(epoch) && thread.stopped_by.load(relaxed) == epoch;
}

void go_outside(Thread& thread, uint32_t state) {
  thread.checked_state = state;
  // Both stores pair with Thread::is_safe.
  if (state == state::blocked) {
    thread.published_state().store(state, FERMATA_KEY(thread_goes_outside, seq_cst_before_update));
    thread.domain.registry.active.erase(thread);
  } else {
    thread.published_state().store(state, FERMATA_KEY(thread_goes_outside, seq_cst));
  }
  announce_safe(thread);
}

void come_inside(Thread& thread, uint32_t state) { cross_inside(thread, state, false); }

void resume_after_own_stop(Thread& thread) {
  // It passes through no gate. One that is outside will, when it comes back.
  if (fermata_poll_pending(&thread) && !thread.is_outside()) catch_up(thread, pending_bits(thread));
}

void safepoint(Thread& thread, const Interrupted* interrupted) {
  stop_here(thread, Arrival::at_poll, interrupted);
}

void safepoint_in_signal(Thread& thread, const Interrupted& interrupted) {
  stop_here(thread, Arrival::preempted, &interrupted);
}

void poll(Thread& thread, uintptr_t frame, const Interrupted* interrupted) {
  const Domain& domain = thread.domain;
  if (thread.is_outside()) return domain.report_misuse(thread, FERMATA_WRONG_STATE, "fermata_poll");
  const bool is_allowed = thread.forbid_depth == 0;
  if (is_allowed)
    safepoint(thread, interrupted);
  else
    domain.report_misuse(thread, FERMATA_SAFEPOINT_FORBIDDEN, "fermata_poll");
  // The frame is processed after any stop, and before a request handler can unwind into it.
  if (frame != no_frame) process_watermark(thread, frame);
  const bool may_be_marked_again = frame != no_frame && domain.fibers.exist();
  if (!is_allowed || !deliver_requests(thread) || !may_be_marked_again) return;
  // The handler may have suspended this fiber for a while, and another thread resumed it.
  if (Thread* carrier = domain.caller()) process_watermark(*carrier, frame);
}

void set_watermark(Thread& thread, uintptr_t frame) {
  // Relaxed, because the hold orders it.
  thread.mark().store(frame, relaxed);
  if (frame == FERMATA_WATERMARK_TOP) thread.arm(bit::watermark);
}

void process_newest_frame(Thread& thread) {
  if ((thread.bits().load(relaxed) & bit::watermark) != 0) process_watermark(thread, FERMATA_WATERMARK_TOP);
}

void preempt_self_if_awaited(Thread& thread) {
  if (thread.is_awaited())
    thread.preemption_timer.start(thread.domain.options.preemption_signal, preemption_progress_ns);
}

void finish_entering_native(Thread& thread, const CalleeSaved& registers) {
  if (thread.domain.has(FERMATA_NATIVE_ROOTS)) {
    save_context(thread, registers, Frame::may_return);
    return go_outside(thread, state::native_with_roots);
  }
  thread.checked_state = state::native;
  thread.domain.visibility.order_transition(thread, state::native);
  if (pending_bits(thread) != 0) go_outside(thread, state::native);
}

void finish_leaving_native(Thread& thread, const void* stack_pointer) {
  if (thread.domain.has(FERMATA_NATIVE_ROOTS)) return return_inside(thread, state::running, stack_pointer);
  thread.checked_state = state::running;
  thread.domain.visibility.order_transition(thread, state::running);
  if (pending_bits(thread) != 0) come_inside(thread, state::running);
}

void enter_blocked(Thread& thread, const CalleeSaved& registers, Frame frame) {
  if (thread.is_outside()) {
    ++thread.blocked_depth;
    return;
  }
  thread.state_before_blocking = thread.own_state();
  save_context(thread, registers, frame);
  go_outside(thread, state::blocked);
}

void enter_blocked_with_same_context(Thread& thread) {
  thread.state_before_blocking = thread.own_state();
  thread.replaced_context = false;
  go_outside(thread, state::blocked);
}

void leave_blocked(Thread& thread, const void* stack_pointer) {
  if (thread.blocked_depth != 0) {
    --thread.blocked_depth;
    return;
  }
  return_inside(thread, thread.state_before_blocking, stack_pointer);
}

bool try_leave_blocked(Thread& thread, const void* stack_pointer) {
  if (thread.blocked_depth != 0) {
    --thread.blocked_depth;
    return true;
  }
  declare_inside(thread, thread.state_before_blocking);
  const uint64_t epoch = thread.domain.gate.epoch();
  const uint32_t bits = pending_bits(thread);
  const bool is_closed = Gate::is_closed(epoch);
  if (is_closed ? thread.stopped_by.load(relaxed) != epoch : is_held(thread, bits)) {
    go_outside(thread, state::blocked);
    return false;
  }
  const auto drop_context = [&thread, replaced = thread.replaced_context] {
    if (replaced) thread.context.invalidate();
  };
  ScopeExit drop_while_unwinding(drop_context, Unarmed());
  if ((bits & bit::watermark) != 0) drop_while_unwinding.arm();
  if (!is_closed) catch_up(thread, bits);
  drop_while_unwinding.dismiss();
  drop_context();
  forget_snapshots(thread, stack_pointer);
  return true;
}

}  // namespace fermata::internal
