// Making objects. Everything here may collect, and throws OutOfMemoryError when that does not help.
#pragma once

#include <span>

#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {

// The interpreter's fast path: null if the buffer is too small.
inline Object* try_allocate(JavaThread& thread, const Class* klass, size_t size) {
  Object* object = thread.carrier.allocation_buffer.try_allocate(size);
  if (object != nullptr) object->class_id = klass->id;
  return object;
}

// The class is initialized and concrete. Runs no constructor.
Ref new_instance(JavaThread& thread, Class* klass);

// Throws NegativeArraySizeException.
Ref new_array(JavaThread& thread, Class* array_class, int32_t length);
Ref new_multi_array(JavaThread& thread, Class* array_class, std::span<const int32_t> lengths);
Ref new_byte_array(JavaThread& thread, Bytes content);
// Calls `fill` with the elements of a primitive array, in the blocked state if the array is large.
void fill_new_array(JavaThread& thread, Handle array, FunctionRef<void(char*)> fill);
// A shallow copy, which is not finalizable.
Ref copy_object(JavaThread& thread, Handle original);

// Zeroed, in the old generation, and never moved.
Ref new_pinned_object(JavaThread& thread, Class* klass, size_t size);

// True for large arrays, whose elements may be used in the blocked or native state while a handle holds them.
bool is_immovable(Ref object);

}  // namespace fermata::vm
