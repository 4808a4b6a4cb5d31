// A handshake runs on its target, or on its requester while that holds a claim on the target. Either
// way it runs on a thread that is inside, so it excludes stops without any lock between the two.
#include "protocol/handshake.hpp"

#include <new>

#include "platform/probes.hpp"
#include "protocol/absence.hpp"
#include "protocol/domain.hpp"
#include "protocol/membership.hpp"
#include "sync/scope_exit.hpp"

namespace fermata::internal {
namespace {

// A thread in a short native call answers within this, which saves interrupting every processor.
constexpr uint64_t native_spin_ns = 500;
constexpr uint64_t running_spin_ns = 10'000;

// The target's lock is held.
void unqueue(Thread& target, Handshake& handshake) {
  target.handshakes.remove(handshake);
  if (--target.handshake_count == 0) target.bits().fetch_clear(bit::handshake, relaxed);
}

bool try_take(Handshake& handshake) {
  const Locked locked(handshake.target->lock);
  if (!handshake.is_listed()) return false;
  unqueue(*handshake.target, handshake);
  return true;
}

Handshake* take_first(Thread& thread, uint32_t& left_behind) {
  const Locked locked(thread.lock);
  Handshake* handshake = thread.handshakes.first();
  if (handshake != nullptr) unqueue(thread, *handshake);
  left_behind = thread.handshake_count;
  return handshake;
}

void finish(Handshake& handshake, Handshake::Outcome outcome) {
  if (handshake.is_abandoned) return delete &handshake;
  Thread& target = *handshake.target;
  // Pairs with is_finished(). The requester may free the handshake from here on.
  handshake.outcome.store(outcome, FERMATA_KEY(handshake_finishes, seq_cst));
  target.events.notify_all();
}

bool is_finished(const Handshake& handshake) {
  return handshake.outcome.load(FERMATA_KEY(requester_sees_outcome, seq_cst)) != Handshake::pending;
}

void run(Handshake& handshake) {
  const ScopeExit report([&] { finish(handshake, Handshake::ran); });
  FERMATA_PROBE(handshake, handshake.target->id.load(relaxed));
  handshake.operation(handshake.target, handshake.arg);
}

void cancel(Handshake& handshake) {
  const ScopeExit report([&] { finish(handshake, Handshake::cancelled); });
  if (handshake.on_cancel != nullptr) handshake.on_cancel(handshake.arg);
}

// Keeps a thread from coming inside. It says nothing of where the thread was when the claim began.
class Claim {
 public:
  static constexpr uint32_t obstacles = bit::claimed | bit::resuming;

  explicit Claim(Thread& target) : target_(target) {
    const uint32_t bits = target.bits().load(relaxed);
    // Pairs with pending_bits() in a thread that is coming inside.
    is_held_ = (bits & obstacles) == 0 &&
               target.bits().compare_exchange(bits, bits | bit::claimed, FERMATA_KEY(claim_begins, seq_cst));
    if (is_held_) exit_.arm();
  }

  void end() {
    // Pairs with pending_bits() and fermata_leave_native.
    target_.bits().fetch_clear(bit::claimed, FERMATA_KEY(claim_ends, seq_cst));
    target_.events.notify_all();
  }

  bool is_held() const { return is_held_; }

 private:
  Thread& target_;
  bool is_held_;
  ScopeExit<EndOf<Claim>> exit_{{this}, Unarmed()};
};

bool is_at_rest(Thread& target, bool is_synchronized) {
  return target.is_safe(is_synchronized && !target.domain.has(FERMATA_NATIVE_ROOTS)) &&
         !target.in_callback.load(relaxed);
}

bool looks_claimable(Thread& target, bool is_synchronized) {
  // Pairs with the end of a claim, and with await_release().
  return (target.bits().load(seq_cst) & Claim::obstacles) == 0 && is_at_rest(target, is_synchronized);
}

fermata_status try_run_in_place(Handshake& handshake, bool is_synchronized) {
  Thread& target = *handshake.target;
  const InsideScope inside(target.domain);
  if (inside.status() != FERMATA_OK) return inside.status();
  const Claim claim(target);
  // While the handshake is queued its bit is set, and sends a native thread through a fence. So being
  // able to take it afterwards proves that the state could be trusted.
  if (claim.is_held() && is_at_rest(target, is_synchronized) && try_take(handshake)) {
    const CallbackScope callback(inside.thread());
    run(handshake);
  }
  return FERMATA_OK;
}

fermata_status run_on_self(Handshake& handshake) {
  Thread& self = *handshake.target;
  const InsideScope inside(self.domain);
  safepoint(self);
  return FERMATA_OK;
}

// The world is stopped, so the target is held already.
void run_in_stop(void* handshake_pointer) {
  auto& handshake = *static_cast<Handshake*>(handshake_pointer);
  if (try_take(handshake)) run(handshake);
}

void spin_for_answer(const Handshake& handshake, const Thread* caller) {
  Thread& target = *handshake.target;
  const uint32_t state = target.published_state().load(relaxed);
  if (state == state::blocked || state == state::preemptible) return;
  const uint64_t wanted_ns = state::is_outside(state) ? native_spin_ns : running_spin_ns;
  // Watching the target's cache line would slow its answer, so this watches only the outcome.
  for (Spinner spinner(target.domain.processors.spin_ns(1, wanted_ns)); !is_finished(handshake);) {
    if ((caller != nullptr && fermata_poll_pending(caller)) || !spinner.spin()) return;
  }
}

void sleep_for_answer(const Handshake& handshake, Thread* caller) {
  Thread& target = *handshake.target;
  const BlockedScope blocked(caller);
  preempt(target);
  target.events.await([&] { return is_finished(handshake) || looks_claimable(target, true); }, 0,
                      preemption_deadline(target.domain, never));
}

// Does what the caller's position allows without any help from the target.
fermata_status run_without_target(Handshake& handshake, Thread* caller) {
  Domain& domain = handshake.target->domain;
  if (domain.stops.includes(caller)) {
    run_in_stop(&handshake);
    // Otherwise it has begun elsewhere, and is held by this very stop.
    return is_finished(handshake) ? FERMATA_OK : FERMATA_WOULD_DEADLOCK;
  }
  if (const fermata_status status = domain.stops.check_may_wait(caller); status != FERMATA_OK) return status;
  if (handshake.target == caller) return run_on_self(handshake);
  if (!domain.poll_pages.is_global()) return FERMATA_OK;
  fermata_stop_request request{};
  request.reason = "handshake";
  return domain.stops.run(request, run_in_stop, &handshake);
}

fermata_status handshake_each(Domain& domain, const ThreadSet& set, Handshake::Operation operation,
                              void* arg) {
  const uint32_t slots = domain.registry.size();
  auto* handshakes = new (std::nothrow) Handshake[slots];
  if (handshakes == nullptr) return FERMATA_OUT_OF_RESOURCES;
  const ScopeExit free_all([handshakes] { delete[] handshakes; });
  uint32_t count = 0;
  const ScopeExit withdraw_rest([&] {
    for (Handshake& handshake : std::span(handshakes, count)) withdraw(handshake);
  });
  domain.registry.for_each(set, [&](Thread& thread) {
    if (thread.slot >= slots) return;
    handshakes[count].operation = operation;
    handshakes[count].arg = arg;
    if (post(domain, thread.id.load(relaxed), handshakes[count])) ++count;
  });
  bool is_synchronized = false;
  for (Handshake& handshake : std::span(handshakes, count)) {
    const fermata_status status = await(handshake, is_synchronized);
    if (status != FERMATA_OK && status != FERMATA_CANCELLED) return status;
  }
  return FERMATA_OK;
}

// The stop begins before anything is posted, or a target could answer at a word poll while others run.
template <typename Body>
fermata_status in_stop_under_global_page(Domain& domain, Body body) {
  if (!domain.poll_pages.is_global()) return body();
  fermata_stop_request request{};
  request.reason = "handshake";
  if (const fermata_status status = domain.stops.begin(request); status != FERMATA_OK) return status;
  const ScopeExit end([&] { domain.stops.end(); });
  return body();
}

fermata_status handshake_set(Domain& domain, const ThreadSet& set, Handshake::Operation operation,
                             void* arg) {
  if (const fermata_status status = check_may_handshake(domain); status != FERMATA_OK) return status;
  return in_stop_under_global_page(domain, [&] { return handshake_each(domain, set, operation, arg); });
}

}  // namespace

bool post(Domain& domain, fermata_thread_id id, Handshake& handshake) {
  Thread* target = domain.registry.find(id);
  if (target == nullptr) return false;
  handshake.target = target;
  const Locked locked(target->lock);
  if (target->id.load(relaxed) != id) return false;
  target->handshakes.append(handshake);
  ++target->handshake_count;
  target->arm(bit::handshake);
  return true;
}

bool try_cancel(Handshake& handshake) {
  if (!try_take(handshake)) return false;
  cancel(handshake);
  return true;
}

void withdraw(Handshake& handshake) {
  if (is_finished(handshake) || try_cancel(handshake)) return;
  const BlockedScope blocked(handshake.target->domain.caller());
  handshake.target->events.await([&] { return is_finished(handshake); }, 0);
}

fermata_status check_may_handshake(Domain& domain) {
  Thread* caller = domain.caller();
  if (domain.stops.includes(caller) && !domain.stops.is_shut_down()) return FERMATA_OK;
  const fermata_status status = domain.stops.check_may_wait(caller);
  // A thread that only ever requests handshakes must still answer stops.
  if (status == FERMATA_OK && caller != nullptr && fermata_poll_pending(caller) && !caller->is_outside())
    safepoint(*caller);
  return status;
}

fermata_status await(Handshake& handshake, bool& is_synchronized) {
  Thread& target = *handshake.target;
  Domain& domain = target.domain;
  Thread* caller = domain.caller();
  fermata_status status = is_finished(handshake) ? FERMATA_OK : run_without_target(handshake, caller);
  if (status == FERMATA_OK) spin_for_answer(handshake, caller);
  while (status == FERMATA_OK && !is_finished(handshake)) {
    if (looks_claimable(target, is_synchronized)) {
      status = try_run_in_place(handshake, is_synchronized);
    } else if (!is_synchronized) {
      domain.visibility.synchronize(domain.registry);
      is_synchronized = true;
    } else {
      sleep_for_answer(handshake, caller);
    }
  }
  if (!is_finished(handshake)) return status;
  return handshake.outcome.load(relaxed) == Handshake::ran ? FERMATA_OK : FERMATA_CANCELLED;
}

fermata_status handshake_one(Domain& domain, fermata_thread_id id, Handshake::Operation operation,
                             void* arg) {
  if (const fermata_status status = check_may_handshake(domain); status != FERMATA_OK) return status;
  const auto post_and_await = [&] {
    alignas(cache_line) Handshake handshake;
    handshake.operation = operation;
    handshake.arg = arg;
    if (!post(domain, id, handshake)) return FERMATA_THREAD_GONE;
    const ScopeExit leave_nothing_queued([&] { withdraw(handshake); });
    bool is_synchronized = false;
    const fermata_status status = await(handshake, is_synchronized);
    return status == FERMATA_CANCELLED ? FERMATA_THREAD_GONE : status;
  };
  const Thread* caller = domain.caller();
  const bool targets_self = caller != nullptr && caller->id.load(relaxed) == id;
  return targets_self ? post_and_await() : in_stop_under_global_page(domain, post_and_await);
}

fermata_status handshake_all(Domain& domain, Handshake::Operation operation, void* arg) {
  return handshake_set(domain, domain.registry.attached, operation, arg);
}

fermata_status await_grace_period(Domain& domain) {
  // A thread outside the active set fences when it returns, and then sees what the caller has written.
  __atomic_thread_fence(seq_cst);
  return handshake_set(
      domain, domain.registry.active, [](fermata_thread*, void*) {}, nullptr);
}

fermata_status suspend(Domain& domain, fermata_thread_id id) {
  const auto raise_count = [](fermata_thread* handle, void*) {
    Thread& thread = record_of(handle);
    const Locked locked(thread.lock);
    ++thread.suspend_count;
    thread.arm(bit::suspended);
  };
  return handshake_one(domain, id, raise_count, nullptr);
}

fermata_status resume(Domain& domain, fermata_thread_id id) {
  Thread* thread = domain.registry.find(id);
  if (thread == nullptr) return FERMATA_THREAD_GONE;
  {
    const Locked locked(thread->lock);
    if (thread->id.load(relaxed) != id) return FERMATA_THREAD_GONE;
    if (thread->suspend_count == 0) return FERMATA_NOT_SUSPENDED;
    // Pairs with pending_bits() in await_release().
    if (--thread->suspend_count == 0) thread->bits().fetch_clear(bit::suspended, seq_cst);
  }
  thread->events.notify_all();
  return FERMATA_OK;
}

void run_own_handshakes(Thread& thread) {
  const CallbackScope callback(thread);
  // Only those already queued, or a stream of requests would keep the thread from its own work.
  uint32_t budget = UINT32_MAX;
  while (budget != 0) {
    uint32_t left_behind = 0;
    Handshake* handshake = take_first(thread, left_behind);
    if (handshake == nullptr) return;
    budget = std::min(budget - 1, left_behind);
    run(*handshake);
  }
}

void cancel_own_handshakes(Thread& thread) {
  const CallbackScope callback(thread);
  uint32_t left_behind = 0;
  while (Handshake* handshake = take_first(thread, left_behind)) cancel(*handshake);
}

}  // namespace fermata::internal
