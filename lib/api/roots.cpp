// fermata_thread_roots and fermata_fiber_roots.
#include "api/call.hpp"
#include "fermata/fiber.h"

using namespace fermata::internal;

namespace {

fermata_status describe(Fiber& fiber, Context& context, fermata_roots& out) {
  if (!context.valid()) return FERMATA_NO_ROOTS;
  if (context.snapshots == Snapshots::lost) return FERMATA_OUT_OF_RESOURCES;
  const void* stack_pointer = context.saved.stack_pointer;
  Stack stack = fiber.stack;
  // The main thread's stack has a lower limit once its rlimit has been raised.
  if (fiber.owner != nullptr && !stack.contains(stack_pointer) && !fiber.owner->os.find_stack(stack))
    return FERMATA_OUT_OF_RESOURCES;
  const bool is_known = stack.contains(stack_pointer);
  if (!is_known) stack = {stack_pointer, stack_pointer};

  Interrupted place{nullptr, context.saved.registers, callee_saved_count};
  if (context.interrupted != nullptr) place = *context.interrupted;
  if (context.snapshots != 0) {
    const std::span<uintptr_t> words = fiber.snapshots.words(context.snapshots);
    place = {nullptr, words.data(), words.size()};
  }
  write_sized(out, {sizeof out, stack.limit, stack_pointer, stack.base, place.registers, place.register_count,
                    place.program_counter});
  if (!is_known) return FERMATA_UNKNOWN_STACK;
  return fiber.snapshots.has_lost_frame(context.snapshots) ? FERMATA_FRAME_GONE : FERMATA_OK;
}

}  // namespace

fermata_status fermata_thread_roots(fermata_thread* handle, fermata_roots* out) {
  if (handle == nullptr || out == nullptr || !has_valid_size(*out)) return FERMATA_INVALID_ARGUMENT;
  Thread& thread = record_of(handle);
  const fermata_status status = describe(*thread.fiber, thread.context, *out);
  if (status == FERMATA_FRAME_GONE) thread.domain.report_misuse(thread, status, __func__);
  return status;
}

fermata_status fermata_fiber_roots(fermata_fiber* handle, fermata_roots* out) {
  if (handle == nullptr || out == nullptr || !has_valid_size(*out)) return FERMATA_INVALID_ARGUMENT;
  Fiber& fiber = record_of(handle);
  Thread* carrier = fiber.domain.fibers.carrier_of(fiber);
  return carrier != nullptr ? fermata_thread_roots(carrier, out) : describe(fiber, fiber.context, *out);
}
