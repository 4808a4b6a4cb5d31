// jdk.internal.vm.Continuation, and what java.lang.VirtualThread and scoped values need beside it.
#include "frames/stack_walk.hpp"
#include "natives/builtin.hpp"
#include "objects/loader.hpp"
#include "runtime/continuations/mounting.hpp"
#include "runtime/monitors/virtual_waiter.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

// The first argument is found through the frame, and its `tail` says whether it has started.
void enter(JavaThread& thread, Unused, bool, bool is_virtual_thread) {
  Turn turn(thread, is_virtual_thread);
  if (__builtin_setjmp(turn.yield_target()) == 0) turn.run();
}

int32_t yield(JavaThread& thread) { return static_cast<int32_t>(yield_continuation(thread)); }

int32_t is_pinned(JavaThread& thread, Handle scope) {
  const ContinuationEntry* entry = entry_of_scope(thread.stack, scope);
  return static_cast<int32_t>(entry != nullptr ? why_pinned(thread, *entry) : Pinned::no);
}

void pin(JavaThread& thread) {
  if (thread.stack.pins == UINT32_MAX) throw_new(thread, errors::illegal_state, "pin overflow");
  ++thread.stack.pins;
}

void unpin(JavaThread& thread) {
  if (thread.stack.pins != 0) {
    --thread.stack.pins;
  } else if (thread.stack.continuation != nullptr) {
    throw_new(thread, errors::illegal_state, "pin underflow");
  }
}

constexpr Builtin continuation_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<enter>("enterSpecial"),
    builtin<yield>("doYield"),
    builtin<is_pinned>("isPinned0"),
    builtin<pin>("pin"),
    builtin<unpin>("unpin"),
};

bool is_supported(JavaThread&) { return true; }

constexpr Builtin support_methods[] = {builtin<is_supported>("isSupported0")};

template <auto event>
void report(JavaThread& thread, Unused) {
  if (reports_virtual_threads.load(std::memory_order_relaxed)) (events.*event)(thread);
}

// A Turn tells agents of mounts, also of those that the JDK does not announce. The recorder notes
// pinning where the thread waits.
template <typename... Arguments>
void ignore_event(JavaThread&, Arguments...) {}

constexpr Builtin virtual_thread_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<report<&Events::virtual_thread_started>>("notifyJvmtiStart"),
    builtin<report<&Events::virtual_thread_ending>>("notifyJvmtiEnd"),
    builtin<ignore_event<Unused, bool>>("notifyJvmtiMount"),
    builtin<ignore_event<Unused, bool>>("notifyJvmtiUnmount"),
    builtin<ignore_event<Unused, bool>>("notifyJvmtiHideFrames"),
    builtin<ignore_event<bool>>("notifyJvmtiDisableSuspend"),
    builtin<ignore_event<Unused>>("postPinnedEvent"),
    builtin<VirtualWaiter::take_summoned>("takeVirtualThreadListToUnblock"),
};

Ref current_carrier(JavaThread& thread) { return thread.object; }
void set_current_thread(JavaThread& thread, Unused, Handle object) { thread.current_object = object.get(); }

Ref scoped_value_cache(JavaThread& thread) { return thread.scoped_value_cache; }
void set_scoped_value_cache(JavaThread& thread, Handle cache) { thread.scoped_value_cache = cache.get(); }

// After a StackOverflowError or an OutOfMemoryError, the JDK trusts only the stack. Each method named runWith
// has its bindings as its first parameter, and keeps them alive.
Ref find_scoped_value_bindings(JavaThread& thread) {
  for (StackWalk frame = StackWalk::of_current_thread(thread); frame; frame.next(), thread.poll()) {
    const Class* holder = frame.method()->holder;
    if (frame.method()->name == "runWith" && holder->loader->is_boot() &&
        (holder->name == "java/lang/Thread" || holder->name == "java/lang/ScopedValue$Carrier"))
      return frame.local(1).as<Ref>();
  }
  return nullptr;
}

constexpr Builtin carrier_methods[] = {
    builtin<current_carrier>("currentCarrierThread"),
    builtin<set_current_thread>("setCurrentThread"),
    builtin<scoped_value_cache>("scopedValueCache"),
    builtin<set_scoped_value_cache>("setScopedValueCache"),
    builtin<find_scoped_value_bindings>("findScopedValueBindings"),
};

}  // namespace

extern const BuiltinClass continuation_builtins{"jdk/internal/vm/Continuation", continuation_methods};
extern const BuiltinClass continuation_support_builtins{"jdk/internal/vm/ContinuationSupport",
                                                        support_methods};
extern const BuiltinClass virtual_thread_builtins{"java/lang/VirtualThread", virtual_thread_methods};
extern const BuiltinClass carrier_builtins{"java/lang/Thread", carrier_methods};

}  // namespace fermata::vm
