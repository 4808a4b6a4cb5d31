// Making objects. Everything here may collect, and throws OutOfMemoryError when that does not help.
#pragma once

#include <span>

#include "runtime/exceptions.hpp"

namespace fermata::vm {

// The interpreter's fast path: null if the buffer is too small.
inline Object* try_allocate(JavaThread& thread, const Class* klass, size_t size) {
  Object* object = thread.allocation_buffer.try_allocate(size);
  if (object != nullptr) object->class_id = klass->id;
  return object;
}

// The class is initialized and concrete. Runs no constructor.
Ref new_instance(JavaThread& thread, Class* klass);
// An object becomes finalizable each time that Object.<init> returns (JLS 12.6.1), and a clone at once. Does
// nothing if its class has no finalizer.
void register_finalizer(JavaThread& thread, Handle object);
bool is_object_constructor(const Method& method);

// Throws NegativeArraySizeException.
Ref new_array(JavaThread& thread, Class* array_class, int32_t length);
Ref new_multi_array(JavaThread& thread, Class* array_class, std::span<const int32_t> lengths);
Ref new_byte_array(JavaThread& thread, Bytes content);
// Calls `fill` with the elements of a primitive array, in the blocked state if the array is large.
void fill_new_array(JavaThread& thread, Handle array, FunctionRef<void(char*)> fill);
// A shallow copy. Does not look for Cloneable.
Ref clone_object(JavaThread& thread, Handle original);

// Zeroed, in the old generation, and never moved.
Ref new_pinned_object(JavaThread& thread, Class* klass, size_t size);

// A slot at a fixed address that keeps `value` for as long as the group lives. Metadata refers to the heap
// only through these, so young collections need not look at it. Change one with store_reference.
Object** new_cell(JavaThread& thread, ClassGroup* group, Handle value);
// Lets the group use the cell again. Needs metadata_lock.
void free_cell(ClassGroup* group, Object** cell);

// Never 0, and unchanged when the object moves. Reaches no safepoint.
int32_t identity_hash(JavaThread& thread, Ref object);

// True for large arrays, whose elements may be used in the blocked or native state while a handle holds them.
bool is_immovable(Ref object);

}  // namespace fermata::vm
