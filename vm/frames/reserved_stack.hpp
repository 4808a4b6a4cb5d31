// @ReservedStackAccess (JEP 270): the JDK's locks may finish a critical section at the end of the stack.
//
// Nothing is checked until a stack overflows. If an annotated method is then active, both of the thread's
// limits move into a reserved zone, and the outermost such frame gets the flag uses_reserved_stack. A
// compiled frame is deoptimized, and gets the flag once it is rebuilt. When that frame ends the limits move
// back, and if it returns, it throws the StackOverflowError that was put off.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// A stack has overflowed. False if no annotated method is active, or the zone is used up too. Polls.
bool open_reserved_stack(JavaThread& thread);
// The frames above `older` have just been rebuilt from the compiled one that is reserved_zone_user.
void pass_reserved_stack_to_interpreter(JavaThread& thread, const Frame* older);
// The top frame has the flag, and is ending.
void close_reserved_stack(JavaThread& thread);

}  // namespace fermata::vm
