// jdk.internal.misc.ScopedMemoryAccess: closing a memory scope that other threads may be using.
#include "frames/stack_walk.hpp"
#include "natives/builtin.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm {
namespace {

// A @Scoped method takes the scope as an argument, and keeps it alive until the access is over.
bool is_accessing(const JavaThread& thread, Ref scope) {
  constexpr int deepest_access = 10;  // Such a method is never far from its access.
  StackWalk frame(thread.stack);
  for (int depth = 0; frame && depth < deepest_access; ++depth, frame.next()) {
    if (!frame.method()->has_annotation(vm_annotation::scoped)) continue;
    for (size_t slot = 0; slot < frame.method()->argument_slots; ++slot) {
      if (frame.local(slot).as<Object*>() == scope) return true;
    }
  }
  return false;
}

// A compiled loop may have checked the scope once and for all. After a call, it would check again.
void leave_compiled_loop(const JavaThread& thread) {
  if (thread.stack.top_frame == nullptr || (thread.stack.top_frame->flags & Frame::is_compiled) == 0) return;
  if (const CompiledFrame frame{segment_of(thread.stack.top_frame)}) frame.mark_for_deoptimization();
}

// The scope is marked as closing, so after this stop no access can start.
bool close_scope(JavaThread& thread, Unused, Handle scope, Unused) {
  bool is_in_use = false;
  stop_the_world(thread, "CloseScopedMemory", [&] {
    for_each_thread([&](JavaThread& other) {
      is_in_use |= is_accessing(other, scope);
      leave_compiled_loop(other);
    });
  });
  return !is_in_use;
}

constexpr Builtin scoped_memory_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<close_scope>("closeScope0"),
};

}  // namespace

extern const BuiltinClass scoped_memory_builtins{"jdk/internal/misc/ScopedMemoryAccess",
                                                 scoped_memory_methods};

}  // namespace fermata::vm
