// The requester runs the stop itself, so the only hand-overs are with the threads that it stops.
#include "protocol/stop.hpp"

#include <cstdlib>
#include <cstring>
#include <new>

#include "platform/probes.hpp"
#include "protocol/absence.hpp"
#include "protocol/domain.hpp"
#include "sync/scope_exit.hpp"

namespace fermata::internal {
namespace {

// Adds `step` unless the counter is zero.
bool add_if_nonzero(Atomic<uint32_t>& counter, int step) {
  while (const uint32_t value = counter.load(relaxed)) {
    if (counter.compare_exchange(value, value + step, acq_rel)) return true;
  }
  return false;
}

struct LateThread : ListLinks<LateThread> {
  ~LateThread() { std::free(name); }

  fermata_thread_id id = 0;
  char* name = nullptr;
};

// Copies, because a late thread may detach at any moment.
List<LateThread> copy_names(std::span<const Rendezvous::Awaited> late) {
  List<LateThread> copies;
  for (const Rendezvous::Awaited& awaited : late) {
    const Locked locked(awaited.thread->lock);
    const fermata_thread_id id = awaited.thread->id.load(relaxed);
    auto* copy = id == 0 ? nullptr : new (std::nothrow) LateThread;
    if (copy == nullptr) continue;
    copy->id = id;
    copy->name = strdup(awaited.thread->name);
    copies.append(*copy);
  }
  return copies;
}

}  // namespace

Stops::~Stops() {
  while (const Cleanup* cleanup = cleanups_.take_first()) delete cleanup;
}

uint64_t Stops::epoch_requested_by_caller() const {
  const auto requested = reinterpret_cast<uintptr_t>(requested_epoch_.get());
  return requested == domain_.gate.epoch() ? requested : 0;
}

bool Stops::includes(Thread* caller) const {
  return is_stopped() && (caller != nullptr ? is_part_of_stop(*caller) : epoch_requested_by_caller() != 0);
}

fermata_status Stops::check_may_wait(Thread* caller) const {
  if (is_shut_down()) return FERMATA_SHUT_DOWN;
  if (caller == nullptr) return FERMATA_OK;
  if (caller->forbid_depth != 0) return FERMATA_SAFEPOINT_FORBIDDEN;
  return caller->in_callback.load(relaxed) ? FERMATA_WOULD_DEADLOCK : FERMATA_OK;
}

Stops::Turn Stops::take_turn(Thread* caller, Operation shared, void* arg, Deadline deadline) {
  // A thread that only ever requests stops must still answer handshakes.
  if (caller != nullptr && fermata_poll_pending(caller) && !caller->is_outside()) {
    const TurnWait wait(domain_);
    safepoint(*caller);
  }
  while (!turnstile_.try_take()) {
    // Before it blocks, which may be what lets the holder's operation begin.
    const TurnWait wait(domain_);
    if (wait.would_deadlock()) return {FERMATA_WOULD_DEADLOCK, false};
    BlockedScope blocked(caller);
    Turnstile::Waiter waiter;
    waiter.shared_operation = shared;
    waiter.arg = arg;
    const Turnstile::Verdict verdict = turnstile_.await(waiter, deadline);
    if (verdict != Turnstile::granted)
      return {verdict == Turnstile::served ? FERMATA_OK : FERMATA_TIMED_OUT, false};
    // If it was suspended or claimed while it waited, it must not keep the turn while it is held.
    ScopeExit give_up_turn([this] { turnstile_.pass(); });
    if (!blocked.try_leave()) continue;
    give_up_turn.dismiss();
    break;
  }
  if (!is_shut_down()) return {FERMATA_OK, true};
  turnstile_.pass();
  return {FERMATA_SHUT_DOWN, false};
}

// The time since the last lap. Stops that nobody observes read no clock.
uint64_t Stops::lap() {
  if (!is_timed_) return 0;
  const uint64_t began = lap_began_ns_;
  lap_began_ns_ = now_ns();
  return lap_began_ns_ - began;
}

bool Stops::reach(Thread* caller, const char* reason, Deadline deadline, Contender& contender) {
  const uint64_t epoch = domain_.gate.next_epoch();
  requester_ = caller;
  requested_epoch_.set(reinterpret_cast<void*>(epoch));
  // Lets the requester's own polls and transitions through the gate.
  if (caller != nullptr) caller->stopped_by.store(epoch, relaxed);
  is_timed_ = listener_ != nullptr || domain_.has(FERMATA_STATISTICS);
  record_ = {};
  record_.size = sizeof record_;
  record_.reason = reason;
  record_.number = Gate::stop_number(epoch);
  record_.operations = 1;
  FERMATA_PROBE(stop_begin, record_.number, reason);
  lap();
  record_.requested_at_ns = lap_began_ns_;
  if (!rendezvous_.reach(epoch, caller, deadline, contender)) return false;
  record_.reach_ns = lap();
  FERMATA_PROBE(stop_reached, record_.number, reason);
  rendezvous_.describe(record_);
  holds_.store(1, release);
  return true;
}

// Releases the threads and the turn.
void Stops::let_go() {
  PriorityLoans& loans = rendezvous_.loans();
  const PriorityLoan loan = loans.has_raised_requester() ? loans.take_requesters() : PriorityLoan();
  domain_.gate.open();
  // A thread that is woken may take this one's processor for good, so the turn goes first.
  turnstile_.pass();
  // The compiler must not look for sleepers before that update.
  __atomic_signal_fence(seq_cst);
  domain_.gate.wake_waiters();
  if (loan.is_outstanding()) PriorityLoans::repay_requester(loan);
}

void Stops::abandon(const fermata_stop_request& request) {
  List<LateThread> late = request.on_late == nullptr ? List<LateThread>() : copy_names(rendezvous_.late());
  const ScopeExit free_names([&] {
    while (const LateThread* thread = late.take_first()) delete thread;
  });
  FERMATA_PROBE(stop_timeout, record_.number, record_.reason);
  let_go();
  for (const LateThread* thread = late.first(); thread != nullptr; thread = late.after(*thread))
    request.on_late(thread->id, thread->name == nullptr ? "" : thread->name, request.late_arg);
}

void Stops::run_cleanups() {
  if (cleanups_.empty()) return;
  for (Cleanup* cleanup = cleanups_.first(); cleanup != nullptr;) {
    if (cleanup->task != nullptr) cleanup->task(cleanup->arg);
    Cleanup* next = cleanups_.after(*cleanup);
    // Freed only here, so that a task may remove itself or another.
    if (cleanup->task == nullptr) {
      cleanups_.remove(*cleanup);
      delete cleanup;
    }
    cleanup = next;
  }
  record_.cleanup_ns = lap();
}

void Stops::release_hold() {
  // Whoever releases the last hold takes over the stop's fields from the others.
  if (holds_.fetch_sub(1, acq_rel) == 1) finish_stop();
}

// After the operation that the stop was for. Its helpers are done, so no other thread can add a hold.
void Stops::release_requesters_hold() {
  // Pairs with release_hold(), on a thread that has ended a begin which the operation made.
  if (holds_.load(acquire) != 1) return release_hold();
  holds_.store(0, relaxed);
  finish_stop();
}

void Stops::finish_stop() {
  if (!is_timed_) {
    [[maybe_unused]] const uint64_t number = record_.number;
    [[maybe_unused]] const char* reason = record_.reason;
    let_go();
    FERMATA_PROBE(stop_end, number, reason);
    return;
  }
  record_.operation_ns = lap();
  fermata_stop_record record = record_;
  const uint64_t operation_ended_ns = lap_began_ns_;
  const Listener listener = listener_;
  void* listener_arg = listener_arg_;
  let_go();
  record.leave_ns = now_ns() - operation_ended_ns;
  FERMATA_PROBE(stop_end, record.number, record.reason);
  if (domain_.has(FERMATA_STATISTICS)) statistics_.add(record);
  if (listener != nullptr) listener(&record, listener_arg);
}

bool Stops::try_nest(Thread* caller) {
  return includes(caller) && !is_shut_down() && add_if_nonzero(holds_, 1);
}

// Starts a stop. `is_held` stays false after a failure, or if another stop ran the shared operation.
fermata_status Stops::hold(Thread* caller, const fermata_stop_request& request, Operation shared, void* arg,
                           bool& is_held) {
  if (const fermata_status status = check_may_wait(caller); status != FERMATA_OK) return status;
  const char* reason = request.reason == nullptr ? "" : request.reason;
  const Deadline deadline = timeout_deadline(request.timeout_ns);
  for (Contender contender(domain_);;) {
    const Turn turn = take_turn(caller, shared, arg, deadline);
    if (turn.status == FERMATA_TIMED_OUT) break;
    if (!turn.is_taken) return turn.status;
    is_held = reach(caller, reason, deadline, contender);
    if (is_held) return FERMATA_OK;
    const Contender::Verdict verdict = contender.take_verdict();
    if (verdict == Contender::Verdict::carries_on) {
      abandon(request);
      break;
    }
    let_go();
    if (verdict == Contender::Verdict::cannot_give_way) return FERMATA_SAFEPOINT_FORBIDDEN;
    // Coming back from this is where it stops for the rival.
    const BlockedScope giving_way(caller);
  }
  if (domain_.has(FERMATA_STATISTICS)) statistics_.add_timeout(reason);
  return FERMATA_TIMED_OUT;
}

fermata_status Stops::run(const fermata_stop_request& request, Operation operation, void* arg) {
  Thread* caller = domain_.caller();
  const bool is_nested = try_nest(caller);
  if (!is_nested) {
    bool is_held = false;
    const bool is_shared = (request.flags & FERMATA_STOP_SHARED) != 0;
    const fermata_status status = hold(caller, request, is_shared ? operation : nullptr, arg, is_held);
    if (!is_held) return status;
  }
  const ScopeExit finish([this, is_nested] {
    if (is_nested) return release_hold();
    release_requesters_hold();
    resume_caller();
  });
  const ContextScope context(caller);
  if (!is_nested) run_cleanups();
  operation(arg);
  if (!is_nested && !is_shut_down()) record_.operations += turnstile_.serve_shared();
  return FERMATA_OK;
}

void Stops::resume_caller() {
  // Looked up afresh, because the operation or the listener may have attached or detached it.
  Thread* caller = domain_.caller();
  if (caller != nullptr && !includes(caller)) resume_after_own_stop(*caller);
}

fermata_status Stops::begin(const fermata_stop_request& request) {
  if (Thread* caller = domain_.caller(); !try_nest(caller)) {
    bool is_held = false;
    const fermata_status status = hold(caller, request, nullptr, nullptr, is_held);
    if (!is_held) return status;
    // A task that unwinds must not leave the world stopped with no begin to end.
    if (!cleanups_.empty()) {
      ScopeExit give_up([this] { release_hold(); });
      run_cleanups();
      give_up.dismiss();
    }
  }
  // Pairs with end(), on whichever thread.
  open_begins_.fetch_add(1, release);
  return FERMATA_OK;
}

fermata_status Stops::end() {
  if (!add_if_nonzero(open_begins_, -1)) return FERMATA_NOT_STOPPED;
  release_hold();
  resume_caller();
  return FERMATA_OK;
}

fermata_status Stops::shut_down() {
  if (Thread* caller = domain_.caller(); !try_nest(caller)) {
    fermata_stop_request request{};
    request.reason = "shutdown";
    bool is_held = false;
    const fermata_status status = hold(caller, request, nullptr, nullptr, is_held);
    if (!is_held) return status;
  }
  PriorityLoans& loans = rendezvous_.loans();
  if (loans.has_raised_requester()) PriorityLoans::repay_requester(loans.take_requesters());
  // The hold is never released. The turn goes round, so that each waiting requester learns of it.
  is_shut_down_.store(true, release);
  turnstile_.pass();
  return FERMATA_OK;
}

template <typename Change>
fermata_status Stops::with_turn(Change change) {
  Thread* caller = domain_.caller();
  if (try_nest(caller)) {
    const ScopeExit finish([this] { release_hold(); });
    return change();
  }
  if (const fermata_status status = check_may_wait(caller); status != FERMATA_OK) return status;
  if (const Turn turn = take_turn(caller, nullptr, nullptr, never); !turn.is_taken) return turn.status;
  const ScopeExit finish([this] { turnstile_.pass(); });
  return change();
}

fermata_status Stops::set_listener(Listener listener, void* arg) {
  return with_turn([&] {
    listener_ = listener;
    listener_arg_ = arg;
    return FERMATA_OK;
  });
}

fermata_status Stops::add_cleanup(Operation task, void* arg) {
  return with_turn([&] {
    auto* cleanup = new (std::nothrow) Cleanup{{}, task, arg};
    if (cleanup == nullptr) return FERMATA_OUT_OF_RESOURCES;
    cleanups_.append(*cleanup);
    return FERMATA_OK;
  });
}

fermata_status Stops::remove_cleanup(Operation task, void* arg) {
  return with_turn([&] {
    for (Cleanup* cleanup = cleanups_.first(); cleanup != nullptr; cleanup = cleanups_.after(*cleanup)) {
      if (cleanup->task != task || cleanup->arg != arg) continue;
      cleanup->task = nullptr;
      return FERMATA_OK;
    }
    return FERMATA_INVALID_ARGUMENT;
  });
}

void Stops::note_code_patched() {
  domain_.gate.note_code_patched();
  // The requester passes through no gate. If another thread did the patching, it fences at its next poll.
  if (requester_ != nullptr) requester_->arm(bit::stop);
  instruction_fence();
}

void Stops::reset_after_fork(Thread* survivor) {
  // A stop goes on in the child only if the thread that forked can end it.
  const bool goes_on = is_shut_down() || epoch_requested_by_caller() != 0;
  if (!goes_on) {
    holds_.store(0, relaxed);
    open_begins_.store(0, relaxed);
  }
  requester_ = survivor;
  turnstile_.reset_after_fork(goes_on && !is_shut_down());
  domain_.gate.reset_after_fork(goes_on);
  rendezvous_.loans().reset_after_fork();
  statistics_.reset_after_fork();
}

}  // namespace fermata::internal
