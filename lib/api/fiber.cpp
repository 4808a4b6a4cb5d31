// The entry points of fermata/fiber.h, but for fermata_fiber_roots.
#include "fermata/fiber.h"

#include "api/call.hpp"

using namespace fermata::internal;

fermata_status fermata_fiber_create(fermata_domain* handle, const void* stack, size_t bytes,
                                    fermata_fiber** out) {
  if (out != nullptr) *out = nullptr;
  const bool is_range = stack != nullptr && bytes != 0 && bytes <= ~reinterpret_cast<uintptr_t>(stack);
  return call(handle, is_range && out != nullptr, [&](Domain& domain) {
    Fiber* fiber = nullptr;
    const fermata_status status =
        domain.fibers.create({stack, static_cast<const char*>(stack) + bytes}, fiber);
    *out = fiber;
    return status;
  });
}

fermata_status fermata_fiber_destroy(fermata_fiber* handle) {
  if (handle == nullptr) return FERMATA_INVALID_ARGUMENT;
  Fiber& fiber = record_of(handle);
  return call(&fiber.domain, fiber.owner == nullptr,
              [&](Domain& domain) { return domain.fibers.destroy(fiber); });
}

// Not through call(), whose scopes must end on the thread where they began.
fermata_status fermata_switch_fiber(fermata_thread** self, fermata_fiber* to_or_null,
                                    void (*jump_or_null)(void*), void* arg) {
  if (self == nullptr || *self == nullptr) return FERMATA_INVALID_ARGUMENT;
  Thread* thread = &record_of(*self);
  Domain& domain = thread->domain;
  if (domain.caller() != thread) return FERMATA_WRONG_THREAD;
  Fiber& to = to_or_null == nullptr ? thread->own_fiber : record_of(to_or_null);
  if (&to.domain != &domain) return FERMATA_INVALID_ARGUMENT;
  const ErrnoGuard guard;
  if (jump_or_null == nullptr) {
    const bool is_there = to.stack.contains(__builtin_frame_address(0));
    return is_there ? domain.fibers.declare_switch(*thread, to) : FERMATA_UNKNOWN_STACK;
  }
  const fermata_status status = domain.fibers.switch_to(thread, to, jump_or_null, arg);
  *self = thread;
  return status;
}

fermata_fiber* fermata_current_fiber(const fermata_thread* handle) { return record_of(handle).fiber; }

// These two pair with each other.
void fermata_fiber_set_user_data(fermata_fiber* handle, void* data) {
  record_of(handle).user_data.store(data, release);
}
void* fermata_fiber_user_data(const fermata_fiber* handle) {
  return record_of(handle).user_data.load(acquire);
}

fermata_status fermata_visit_fibers(fermata_domain* handle, void (*visit)(fermata_fiber*, void*), void* arg) {
  return call_during_stop(handle, visit != nullptr, [&](Domain& domain) {
    domain.fibers.visit_suspended(visit, arg);
    return FERMATA_OK;
  });
}

fermata_status fermata_handshake_fiber(fermata_fiber* handle, void (*op)(fermata_fiber*, void*), void* arg) {
  if (handle == nullptr) return FERMATA_INVALID_ARGUMENT;
  Fiber& fiber = record_of(handle);
  return call(&fiber.domain, op != nullptr,
              [&](Domain& domain) { return domain.fibers.handshake(fiber, op, arg); });
}

fermata_status fermata_fiber_set_watermark(fermata_fiber* handle, uintptr_t frame) {
  if (handle == nullptr) return FERMATA_INVALID_ARGUMENT;
  Fiber& fiber = record_of(handle);
  if (Thread* carrier = fiber.domain.fibers.carrier_of(fiber)) return fermata_set_watermark(carrier, frame);
  if (fiber.domain.options.on_watermark == nullptr) return FERMATA_UNSUPPORTED;
  fiber.watermark = frame;
  return FERMATA_OK;
}
