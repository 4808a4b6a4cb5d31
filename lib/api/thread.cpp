// The entry points of fermata/thread.h, and the checks on transitions.
#include "api/call.hpp"
#include "protocol/membership.hpp"

using namespace fermata::internal;

namespace {

constexpr uint32_t one_of(auto... states) { return ((1U << states) | ...); }
constexpr uint32_t native_states = one_of(state::native, state::native_with_roots);

enum class Reaches { no_safepoint, safepoint };

// True if checks are off, or the thread may make this transition.
bool check(Thread& thread, uint32_t allowed_states, Reaches reaches, const char* function) {
  const Domain& domain = thread.domain;
  if (domain.options.on_misuse == nullptr) [[likely]]
    return true;
  fermata_status status = FERMATA_OK;
  if (domain.caller() != &thread)
    status = FERMATA_WRONG_THREAD;
  else if ((one_of(thread.checked_state) & allowed_states) == 0)
    status = FERMATA_WRONG_STATE;
  else if (reaches == Reaches::safepoint && thread.forbid_depth != 0)
    status = FERMATA_SAFEPOINT_FORBIDDEN;
  if (status != FERMATA_OK) domain.report_misuse(thread, status, function);
  // A forbidden safepoint goes ahead, so that the matching call finds the state that it expects.
  return status == FERMATA_OK || status == FERMATA_SAFEPOINT_FORBIDDEN;
}

// False if the thread is not in `from`.
bool switch_state(Thread& thread, uint32_t from, uint32_t to, const char* function) {
  if (!check(thread, one_of(from), Reaches::no_safepoint, function) || thread.own_state() != from)
    return false;
  thread.switch_state(to);
  return true;
}

bool may_leave_blocked(Thread& thread, const char* function) {
  const uint32_t allowed =
      thread.blocked_depth == 0 ? one_of(state::blocked) : native_states | one_of(state::blocked);
  return check(thread, allowed, Reaches::no_safepoint, function);
}

}  // namespace

fermata_status fermata_attach(fermata_domain* handle, const char* name, fermata_thread** out) {
  return call(handle, out != nullptr, [&](Domain& domain) {
    Thread* thread = nullptr;
    const fermata_status status = attach(domain, name, thread);
    *out = status == FERMATA_OK ? thread : nullptr;
    return status;
  });
}

fermata_status fermata_detach(fermata_thread* handle) {
  if (handle == nullptr) return FERMATA_INVALID_ARGUMENT;
  const ErrnoGuard guard;
  Thread& thread = record_of(handle);
  if (thread.domain.caller() != &thread) return FERMATA_WRONG_THREAD;
  // A callback returns into library code that still needs the record.
  if (thread.in_callback.load(relaxed) || thread.absences != 0 ||
      (!thread.is_outside() && thread.context.valid()))
    return FERMATA_WRONG_STATE;
  detach(thread);
  return FERMATA_OK;
}

fermata_thread* fermata_current(fermata_domain* handle) {
  Thread* caller = handle == nullptr ? nullptr : domain_of(handle).caller();
  return caller != nullptr && caller->id.load(relaxed) != 0 ? caller : nullptr;
}

fermata_thread_id fermata_id(const fermata_thread* handle) { return record_of(handle).id.load(relaxed); }
const char* fermata_name(const fermata_thread* handle) { return record_of(handle).name; }

uint32_t fermata_state(const fermata_thread* handle) {
  // Pairs with the stores of a state, for a caller that waits to see one.
  const uint32_t seen = record_of(handle).published_state().load(acquire);
  return seen == state::native_with_roots ? state::native : seen;
}

// These two pair with each other.
void fermata_set_user_data(fermata_thread* handle, void* data) {
  record_of(handle).user_data.store(data, release);
}
void* fermata_user_data(const fermata_thread* handle) { return record_of(handle).user_data.load(acquire); }

void fermata_poll_slow(fermata_thread* handle) { fermata_poll_return_slow(handle, no_frame); }

void fermata_poll_return_slow(fermata_thread* handle, uintptr_t frame) {
  Thread& thread = record_of(handle);
  if (check(thread, ~0U, Reaches::no_safepoint, "fermata_poll")) poll(thread, frame);
}

// The assembly in platform/context.cpp calls these two.
extern "C" [[gnu::used]] void fermata_internal_enter_native(fermata_thread* handle,
                                                            const CalleeSaved* registers) {
  Thread& thread = record_of(handle);
  // The inline half has already changed the state, so even a misuse must be carried through.
  check(thread, one_of(state::running), Reaches::safepoint, "fermata_enter_native");
  finish_entering_native(thread, *registers);
}

extern "C" [[gnu::used]] void fermata_internal_enter_blocked(fermata_thread* handle,
                                                             const CalleeSaved* registers) {
  Thread& thread = record_of(handle);
  if (check(thread, ~one_of(state::preemptible), Reaches::safepoint, "fermata_enter_blocked"))
    enter_blocked(thread, *registers, Frame::may_return);
}

// In these three, __builtin_dwarf_cfa gives the caller's stack pointer, as the assembly does on the way out.
void fermata_leave_native_slow(fermata_thread* handle) {
  Thread& thread = record_of(handle);
  check(thread, native_states, Reaches::no_safepoint, "fermata_leave_native");
  finish_leaving_native(thread, __builtin_dwarf_cfa());
}

void fermata_leave_blocked(fermata_thread* handle) {
  Thread& thread = record_of(handle);
  if (may_leave_blocked(thread, __func__)) leave_blocked(thread, __builtin_dwarf_cfa());
}

bool fermata_try_leave_blocked(fermata_thread* handle) {
  Thread& thread = record_of(handle);
  return !may_leave_blocked(thread, __func__) || try_leave_blocked(thread, __builtin_dwarf_cfa());
}

void fermata_enter_runtime(fermata_thread* handle) {
  switch_state(record_of(handle), state::running, state::runtime, __func__);
}

void fermata_leave_runtime(fermata_thread* handle) {
  if (switch_state(record_of(handle), state::runtime, state::running, __func__)) fermata_poll(handle);
}

fermata_status fermata_enter_preemptible(fermata_thread* handle) {
  if (handle == nullptr) return FERMATA_INVALID_ARGUMENT;
  Thread& thread = record_of(handle);
  if (thread.domain.options.preemption_signal == 0) return FERMATA_UNSUPPORTED;
  if (thread.forbid_depth != 0) return FERMATA_SAFEPOINT_FORBIDDEN;
  // Before the switch, after which the signal handler owns the timer.
  if (thread.own_state() == state::running) preempt_self_if_awaited(thread);
  return switch_state(thread, state::running, state::preemptible, __func__) ? FERMATA_OK
                                                                            : FERMATA_WRONG_STATE;
}

void fermata_leave_preemptible(fermata_thread* handle) {
  Thread& thread = record_of(handle);
  if (!switch_state(thread, state::preemptible, state::running, __func__)) return;
  thread.preemption_timer.cancel();
  fermata_poll(handle);
}

void fermata_forbid_safepoints(fermata_thread* handle) {
  Thread& thread = record_of(handle);
  check(thread, one_of(state::running, state::runtime), Reaches::no_safepoint, __func__);
  if (thread.forbid_depth++ == 0 && thread.domain.options.on_misuse != nullptr) thread.arm(bit::forbidden);
}

void fermata_allow_safepoints(fermata_thread* handle) {
  Thread& thread = record_of(handle);
  if (thread.forbid_depth == 0) return thread.domain.report_misuse(thread, FERMATA_WRONG_STATE, __func__);
  if (--thread.forbid_depth == 0 && thread.domain.options.on_misuse != nullptr)
    thread.bits().fetch_clear(bit::forbidden, relaxed);
}

void fermata_request(fermata_thread* handle, uint32_t bits) {
  Thread& thread = record_of(handle);
  // Pairs with deliver_requests().
  thread.requests.fetch_or(bits, seq_cst);
  thread.arm(bit::request);
}

uint32_t fermata_defer_requests(fermata_thread* handle, uint32_t mask) {
  Thread& thread = record_of(handle);
  const uint32_t previous = thread.deferred_requests;
  thread.deferred_requests = mask;
  // Bits that arrive later arm the thread themselves.
  if ((thread.requests.load(relaxed) & ~mask) != 0) thread.arm(bit::request);
  return previous;
}

fermata_status fermata_set_watermark(fermata_thread* handle, uintptr_t frame) {
  if (handle == nullptr) return FERMATA_INVALID_ARGUMENT;
  Thread& thread = record_of(handle);
  if (thread.domain.options.on_watermark == nullptr) return FERMATA_UNSUPPORTED;
  set_watermark(thread, frame);
  return FERMATA_OK;
}
