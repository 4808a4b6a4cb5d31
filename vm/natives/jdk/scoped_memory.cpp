// jdk.internal.misc.ScopedMemoryAccess: closing a memory scope that other threads may be using.
#include "frames/stack_walk.hpp"
#include "natives/builtin.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/waiting.hpp"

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

// Whether the thread is in the middle of an access. The scope is marked as closing or closed, so once this
// has been false for a thread, no access of that thread will get past its check.
bool interrupt_accesses(const JavaThread& thread, Ref scope) {
  leave_compiled_loop(thread);
  return is_accessing(thread, scope);
}

std::vector<fermata_thread_id> find_accessing_threads(JavaThread& thread, Handle scope) {
  std::mutex lock;
  std::vector<fermata_thread_id> found;
  handshake_all(thread, "CloseScopedMemory", [&](JavaThread& other) {
    if (!interrupt_accesses(other, scope)) return;
    const std::lock_guard held(lock);
    found.push_back(other.carrier.mutator_id);
  });
  return found;
}

// The JDK opens the scope again if this fails.
bool try_to_close(JavaThread& thread, Unused, Handle scope) {
  return find_accessing_threads(thread, scope).empty();
}

bool try_to_close_with_error(JavaThread& thread, Unused, Handle scope, Unused) {
  return try_to_close(thread, {}, scope);
}

// Here closing cannot fail. HotSpot throws the error into an access that is under way; this lets it end.
void close(JavaThread& thread, Unused, Handle scope, Unused) {
  for (const fermata_thread_id id : find_accessing_threads(thread, scope)) {
    for (bool is_under_way = true; is_under_way;) {
      yield_thread(thread);
      is_under_way = false;  // Also if the thread has ended.
      handshake(thread, "CloseScopedMemory", id,
                [&](JavaThread& other) { is_under_way = interrupt_accesses(other, scope); });
    }
  }
}

constexpr Builtin scoped_memory_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<try_to_close_with_error>("closeScope0(Ljdk/internal/misc/ScopedMemoryAccess$Scope;"
                                     "Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z"),
    builtin<try_to_close>("closeScope0(Ljdk/internal/foreign/MemorySessionImpl;)Z"),
    builtin<close>("closeScope0(Ljdk/internal/foreign/MemorySessionImpl;"
                   "Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V"),
};

}  // namespace

extern const BuiltinClass scoped_memory_builtins{"jdk/internal/misc/ScopedMemoryAccess",
                                                 scoped_memory_methods};

}  // namespace fermata::vm
