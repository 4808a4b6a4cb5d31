// Brings records into a domain and takes them out, for members and for guests.
#include "protocol/membership.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "protocol/absence.hpp"
#include "protocol/domain.hpp"
#include "protocol/handshake.hpp"

namespace fermata::internal {
namespace {

// Gives the caller a running record that is not yet in the attached set.
fermata_status join(Domain& domain, Role role, Thread*& out) {
  if (const fermata_status status = domain.registry.allocate(domain, role, out); status != FERMATA_OK)
    return status;
  Thread& thread = *out;
  link_membership(thread);
  if (!domain.current.set(&thread)) {
    unlink_membership(thread);
    domain.registry.recycle(thread, role);
    return FERMATA_OUT_OF_RESOURCES;
  }
  // The other bits belong to requesters, which may still be looking at the record's last thread.
  constexpr uint32_t stale = bit::suspended | bit::request | bit::watermark | bit::forbidden;
  if ((thread.bits().load(relaxed) & stale) != 0) thread.bits().fetch_clear(stale, relaxed);
  thread.mark().store(FERMATA_WATERMARK_NONE, relaxed);
  thread.user_data.store(nullptr, relaxed);
  thread.requests.store(0, relaxed);
  thread.in_callback.store(false, relaxed);
  thread.context.invalidate();
  thread.fiber = &thread.own_fiber;
  thread.own_fiber.snapshots.clear();
  thread.blocked_depth = thread.forbid_depth = thread.deferred_requests = 0;
  thread.code_version = 0;
  thread.stopped_by.store(domain.stops.epoch_requested_by_caller(), release);
  come_inside(thread, state::running);
  return FERMATA_OK;
}

void part(Thread& thread, Role role) {
  Domain& domain = thread.domain;
  go_outside(thread, state::blocked);
  domain.current.set(nullptr);
  unlink_membership(thread);
  domain.registry.recycle(thread, role);
}

// Leaves the attached set, after which no handshake can be posted to the thread.
void resign(Thread& thread) {
  thread.domain.registry.attached.erase(thread);
  {
    const Locked locked(thread.lock);
    thread.id.store(0, relaxed);
  }
  Fibers::abandon_stack(thread);
}

// A callback that unwinds leaves the thread detached all the same.
void cancel_handshakes_and_part(Thread& thread) {
  ScopeExit carry_on_after_unwinding([&] { cancel_handshakes_and_part(thread); });
  cancel_own_handshakes(thread);
  carry_on_after_unwinding.dismiss();
  part(thread, Role::member);
}

}  // namespace

fermata_status attach(Domain& domain, const char* name, Thread*& out) {
  if (domain.caller() != nullptr) return FERMATA_ALREADY_ATTACHED;
  if (domain.stops.is_shut_down()) return FERMATA_SHUT_DOWN;
  // Whatever may be slow comes first, while no stop waits for this thread.
  const OsThread os = OsThread::current();
  Stack stack;
  os.find_stack(stack);  // A failure is reported to whoever asks for its roots.
  char* spare_name = strdup(name == nullptr ? "" : name);
  if (spare_name == nullptr) return FERMATA_OUT_OF_RESOURCES;
  const fermata_status status = join(domain, Role::member, out);
  if (status == FERMATA_OK) {
    Thread& thread = *out;
    const Locked locked(thread.lock);
    std::swap(thread.name, spare_name);
    thread.os = os;
    thread.suspend_count = 0;
    thread.id.store(Registry::next_id(thread), relaxed);
    Fibers::begin_on_own_stack(thread, stack);
    domain.registry.attached.insert(thread);
  }
  std::free(spare_name);
  return status;
}

void detach(Thread& thread) {
  if (thread.is_outside()) come_inside(thread, state::running);
  if (thread.own_state() == state::preemptible) thread.switch_state(state::running);
  thread.preemption_timer.cancel();
  resign(thread);
  cancel_handshakes_and_part(thread);
}

void detach_at_exit(void* record) {
  Thread& thread = *static_cast<Thread*>(record);
  if (thread.is_outside() && thread.domain.has(FERMATA_KEEP_EXITED_THREADS)) {
    // The C library has cleared the key, and does so again in each round of destructors.
    thread.domain.current.set(&thread);
    return;
  }
  // After a shutdown, coming inside would hang whoever joins this thread. Its record stays behind.
  if (thread.is_outside() && thread.domain.stops.is_shut_down()) return;
  thread.domain.current.set(&thread);
  // Its frames are gone, so it must run no more handshakes or watermark handlers.
  thread.in_callback.store(true, relaxed);
  detach(thread);
}

InsideScope::InsideScope(Domain& domain) : thread_(domain.caller()) {
  if (thread_ == nullptr) {
    status_ = join(domain, Role::guest, thread_);
    is_guest_ = status_ == FERMATA_OK;
    if (is_guest_) exit_.arm();
  } else if (thread_->is_outside()) {
    state_ = thread_->own_state();
    state_before_blocking_ = thread_->state_before_blocking;
    replaced_context_ = thread_->replaced_context;
    context_ = thread_->context;
    blocked_depth_ = std::exchange(thread_->blocked_depth, 0);
    exit_.arm();
    come_inside(*thread_, state::running);
  }
}

void InsideScope::end() {
  if (is_guest_) {
    part(*thread_, Role::guest);
  } else {
    thread_->state_before_blocking = state_before_blocking_;
    thread_->replaced_context = replaced_context_;
    thread_->blocked_depth = blocked_depth_;
    if (!thread_->context.valid()) thread_->context = context_;
    go_outside(*thread_, state_);
  }
}

}  // namespace fermata::internal
