// What the interpreter does outside its loop. The top frame's pc is saved before each of these is called.
#pragma once

#include "frames/watermarks.hpp"
#include "interpreter/operations.hpp"
#include "threads/frame.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// These make the exception for a failed check. The first is for an array's null or bounds check.
[[gnu::cold]] Ref new_bad_access(JavaThread& thread, Object* array, int32_t index);
[[gnu::cold]] Ref new_bad_store(JavaThread& thread, const Class* stored);
[[gnu::cold]] Ref new_bad_cast(JavaThread& thread, Class* from, Class* to);

[[noreturn]] void throw_bad_special_receiver(JavaThread& thread, const Class* receiver, const Class* caller);

// The load is always sequentially consistent.
Slot load_value(Type type, const void* address);
void store_value(Type type, void* address, Slot value, bool is_volatile);

// The lengths end at `top`.
Object* new_multi_array_from(JavaThread& thread, Class* array_class, const Slot* top, int dimensions);

// The method that a linker calls. Takes a trailing MemberName off the operands. See select_method for
// `loose_arguments`.
Method* follow_linker(JavaThread& thread, const Method& linker, Slot*& top, Slot* loose_arguments = nullptr);

// True if the frame held exactly what its method's declaration takes.
bool release_monitors(JavaThread& thread, Frame* frame);

// Before the top frame returns. Throws IllegalMonitorStateException if its locking was unbalanced, and the
// StackOverflowError that it has put off.
void prepare_to_return(JavaThread& thread);

// Pops frames until one handles the pending exception, and returns the end of that frame's operands. Null if
// it has popped a frame with the flag returns_to_cpp; then the exception is still pending. Throws nothing.
Slot* unwind(JavaThread& thread);

// The one place where interpreted frames end. Reaches no safepoint.
inline Frame* pop_frame(JavaThread& thread, const Frame* frame) {
  if ((frame->flags & Frame::guards_caller) != 0) [[unlikely]]
    pass_watermark_without_polling(thread);
  return thread.stack.top_frame = frame->caller;
}

}  // namespace fermata::vm
