#include "frames/reserved_stack.hpp"

#include "frames/stack_walk.hpp"

namespace fermata::vm {
namespace {

bool has_access(const Method& method) { return method.has_annotation(vm_annotation::reserved_stack_access); }

void give_to(JavaThread& thread, Frame& frame) {
  frame.flags |= Frame::uses_reserved_stack;
  thread.stack.reserved_zone_user = &frame;
}

}  // namespace

bool open_reserved_stack(JavaThread& thread) {
  if (thread.stack.reserved_zone_user != nullptr) return false;
  std::optional<StackWalk> outermost;
  for (StackWalk frame(thread.stack); frame; frame.next()) {
    const Frame* interpreted = frame.interpreted_frame();
    if (!frame.is_frozen() && (interpreted == nullptr || !interpreted->is_native()) &&
        has_access(*frame.method()))
      outermost = frame;
    thread.poll();
  }
  if (!outermost) return false;
  if (Frame* interpreted = outermost->interpreted_frame()) {
    give_to(thread, *interpreted);
  } else {
    outermost->compiled_frame().mark_for_deoptimization();
    thread.stack.reserved_zone_user = outermost->compiled_frame().return_slot();
  }
  thread.stack.limit += reserved_java_bytes / sizeof(Slot);
  thread.carrier.native_stack_limit -= thread.carrier.reserved_native_bytes;
  return true;
}

void pass_reserved_stack_to_interpreter(JavaThread& thread, const Frame* older) {
  Frame* outermost = thread.stack.top_frame;
  for (Frame* frame = outermost; frame != older; frame = frame->caller) {
    if (has_access(*frame->method)) outermost = frame;
  }
  give_to(thread, *outermost);
}

void close_reserved_stack(JavaThread& thread) {
  FERMATA_VM_ASSERT(thread.stack.reserved_zone_user != nullptr);
  thread.stack.reserved_zone_user = nullptr;
  thread.stack.limit -= reserved_java_bytes / sizeof(Slot);
  thread.carrier.native_stack_limit += thread.carrier.reserved_native_bytes;
}

}  // namespace fermata::vm
