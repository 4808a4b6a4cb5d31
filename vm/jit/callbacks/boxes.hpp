// The boxes that escape analysis has removed, for when one is needed after all. These do what valueOf does,
// since running it could overflow the stack.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::jit {

// `cache` is the class whose array has the boxes of small numbers. A safepoint, which may throw.
Object* box_of(JavaThread& thread, Class* klass, const Class* cache, Slot number);

// The same as a RuntimeFunction.
Slot box_number(JavaThread& thread, const Slot* class_cache_and_number);

}  // namespace fermata::vm::jit
