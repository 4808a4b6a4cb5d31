// A switch has no safepoint between its bookkeeping and its jump, so no stop or handshake sees it half done.
#include "protocol/fibers.hpp"

#include <memory>
#include <new>

#include "protocol/absence.hpp"
#include "protocol/domain.hpp"
#include "protocol/handshake.hpp"
#include "protocol/membership.hpp"

namespace fermata::internal {
namespace {

// Pairs with the release of the last carrier or claim, which wrote the fiber's frames and fields.
bool try_take(Fiber& fiber, fermata_thread_id taker) {
  return fiber.carrier.compare_exchange(Fiber::vacant, taker, FERMATA_KEY(fiber_is_taken, acquire));
}

void suspend_fiber(Thread& thread, const Context& context) {
  Fiber& fiber = *thread.fiber;
  fiber.context = context;
  fiber.watermark = thread.mark().load(relaxed);
  // Pairs with try_take().
  fiber.carrier.store(Fiber::vacant, FERMATA_KEY(fiber_is_left, release));
}

// The thread has taken `to`.
void move_thread(Thread& thread, Fiber& to, const Context& left_behind) {
  const uintptr_t watermark = to.watermark;
  suspend_fiber(thread, left_behind);
  thread.fiber = &to;
  set_watermark(thread, watermark);
}

}  // namespace

fermata_status Fibers::create(const Stack& stack, Fiber*& out) {
  if (domain_.stops.is_shut_down()) return FERMATA_SHUT_DOWN;
  auto* fiber = new (std::nothrow) Fiber(domain_, nullptr);
  if (fiber == nullptr) return FERMATA_OUT_OF_RESOURCES;
  ScopeExit discard([fiber] { delete fiber; });
  fiber->stack = stack;
  fiber->context.saved.stack_pointer = stack.base;
  {
    const InsideScope inside(domain_);
    if (inside.status() != FERMATA_OK) return inside.status();
    const Locked locked(lock_);
    created_.append(*fiber);
    count_.fetch_add(1, relaxed);
  }
  discard.dismiss();
  out = fiber;
  return FERMATA_OK;
}

fermata_status Fibers::destroy(Fiber& fiber) {
  if (domain_.stops.is_shut_down()) return FERMATA_SHUT_DOWN;
  {
    const InsideScope inside(domain_);
    if (inside.status() != FERMATA_OK) return inside.status();
    if (!try_take(fiber, Fiber::claimed)) return FERMATA_WRONG_STATE;
    const Locked locked(lock_);
    created_.remove(fiber);
    count_.fetch_sub(1, release);
  }
  delete &fiber;
  return FERMATA_OK;
}

fermata_status Fibers::await_end_of_claim(Thread* caller, const Fiber& fiber) {
  // A claim that lasts into a stop is held by that stop.
  if (domain_.stops.includes(caller)) return FERMATA_WOULD_DEADLOCK;
  if (const fermata_status status = domain_.stops.check_may_wait(caller); status != FERMATA_OK) return status;
  const BlockedScope blocked(caller);
  // Pairs with the store in try_in_place().
  claims_ended_.await([&] { return fiber.carrier.load(seq_cst) != Fiber::claimed; }, 0);
  return FERMATA_OK;
}

fermata_status Fibers::occupy(Thread& thread, Fiber& to) {
  // A thread that is inside has a context only while a callback is running on it.
  if (thread.is_outside() || thread.in_callback.load(relaxed) || thread.context.valid())
    return FERMATA_WRONG_STATE;
  if (to.owner != nullptr && to.owner != &thread) return FERMATA_WRONG_THREAD;
  while (!try_take(to, thread.id.load(relaxed))) {
    if (carrier_of(to) != nullptr) return FERMATA_WRONG_STATE;
    if (const fermata_status status = await_end_of_claim(&thread, to); status != FERMATA_OK) return status;
  }
  return FERMATA_OK;
}

fermata_status Fibers::declare_switch(Thread& thread, Fiber& to) {
  if (thread.fiber != &to) {
    if (const fermata_status status = occupy(thread, to); status != FERMATA_OK) return status;
    move_thread(thread, to, {});
  }
  process_newest_frame(thread);
  return FERMATA_OK;
}

fermata_status Fibers::switch_to(Thread*& self, Fiber& to, void (*jump)(void*), void* arg) {
  Fiber& from = *self->fiber;
  if (const fermata_status status = occupy(*self, to); status != FERMATA_OK) return status;
  Context context{};
  fermata_internal_capture(&context.saved);
  move_thread(*self, to, context);
  jump(arg);
  self = domain_.caller();
  // The way back has not been declared if the other fiber ended by returning, as with uc_link.
  return self == nullptr ? FERMATA_WRONG_THREAD : declare_switch(*self, from);
}

void Fibers::begin_on_own_stack(Thread& thread, const Stack& stack) {
  Fiber& own = thread.own_fiber;
  own.stack = stack;
  own.user_data.store(nullptr, relaxed);
  own.carrier.store(thread.id.load(relaxed), relaxed);
}

void Fibers::abandon_stack(Thread& thread) {
  suspend_fiber(thread, {});
  thread.fiber = &thread.own_fiber;
}

Thread* Fibers::carrier_of(const Fiber& fiber) const {
  // Relaxed, because the hold has already ordered whatever the caller goes on to read.
  const fermata_thread_id id = fiber.carrier.load(relaxed);
  return id == Fiber::claimed ? nullptr : domain_.registry.find(id);
}

void Fibers::visit_suspended(Operation visit, void* arg) {
  domain_.registry.for_each(domain_.registry.attached, [&](Thread& thread) {
    if (thread.fiber != &thread.own_fiber) visit(&thread.own_fiber, arg);
  });
  for (Fiber* next = created_.first(); next != nullptr;) {
    Fiber* fiber = std::exchange(next, created_.after(*next));
    if (carrier_of(*fiber) == nullptr) visit(fiber, arg);
  }
}

fermata_status Fibers::try_in_place(Fiber& fiber, Operation operation, void* arg, bool& has_run) {
  const InsideScope inside(domain_);
  if (inside.status() != FERMATA_OK || !try_take(fiber, Fiber::claimed)) return inside.status();
  const ScopeExit end_claim([&] {
    // Pairs with try_take() and await_end_of_claim().
    fiber.carrier.store(Fiber::vacant, seq_cst);
    claims_ended_.notify_all();
  });
  const CallbackScope callback(inside.thread());
  has_run = true;
  operation(&fiber, arg);
  return FERMATA_OK;
}

fermata_status Fibers::try_on_thread(fermata_thread_id id, Fiber& fiber, Operation operation, void* arg,
                                     bool& has_run) {
  auto attempt = [&](const Thread& thread) {
    has_run = thread.fiber == &fiber || fiber.owner == &thread;
    if (has_run) operation(&fiber, arg);
  };
  const auto run = [](fermata_thread* thread, void* function) {
    (*static_cast<decltype(attempt)*>(function))(record_of(thread));
  };
  return handshake_one(domain_, id, run, &attempt);
}

fermata_status Fibers::handshake(Fiber& fiber, Operation operation, void* arg) {
  bool has_run = false;
  // A thread's own stack can go nowhere else, so holding the thread is enough.
  if (fiber.owner != nullptr)
    return try_on_thread(fiber.owner->id.load(relaxed), fiber, operation, arg, has_run);
  fermata_status status = FERMATA_OK;
  while (!has_run && (status == FERMATA_OK || status == FERMATA_THREAD_GONE)) {
    if (status = check_may_handshake(domain_); status != FERMATA_OK) break;
    // Only a guess, which each of the three checks again.
    const fermata_thread_id carrier = fiber.carrier.load(relaxed);
    if (carrier == Fiber::vacant)
      status = try_in_place(fiber, operation, arg, has_run);
    else if (carrier == Fiber::claimed)
      status = await_end_of_claim(domain_.caller(), fiber);
    else
      status = try_on_thread(carrier, fiber, operation, arg, has_run);
  }
  return status;
}

void Fibers::reset_after_fork(const Thread* survivor) {
  lock_.reset();
  for (Fiber* fiber = created_.first(); fiber != nullptr; fiber = created_.after(*fiber)) {
    if (survivor != nullptr && survivor->fiber == fiber) continue;
    if (carrier_of(*fiber) != nullptr) fiber->context.invalidate();
    fiber->carrier.store(Fiber::vacant, relaxed);
  }
}

}  // namespace fermata::internal
