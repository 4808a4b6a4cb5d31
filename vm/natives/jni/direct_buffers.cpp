// JNI's functions on direct buffers.
#include <algorithm>

#include "natives/java_values.hpp"
#include "natives/jni/entry.hpp"
#include "objects/core_classes.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm::jni {
namespace {

jobject wrap_memory(JavaThread& thread, void* address, jlong capacity) {
  return new_local(thread, new_direct_buffer(thread, address, capacity));
}

bool is_direct_buffer(JavaThread& thread, jobject buffer) {
  static constinit KnownClass direct_buffer{"sun/nio/ch/DirectBuffer"};
  const Class* interface = direct_buffer.get(thread);
  return !handle_of(buffer).is_null() && object_of(buffer)->klass()->is_subtype_of(interface);
}

void* direct_buffer_address(JavaThread& thread, jobject buffer) {
  return is_direct_buffer(thread, buffer) ? buffer_fields::address.get(object_of(buffer)) : nullptr;
}

jlong direct_buffer_capacity(JavaThread& thread, jobject buffer) {
  return is_direct_buffer(thread, buffer) ? buffer_fields::capacity.get(object_of(buffer)) : -1;
}

}  // namespace

void add_direct_buffer_functions(JNINativeInterface_& table) {
  table.NewDirectByteBuffer = entry<wrap_memory>;
  table.GetDirectBufferAddress = entry<direct_buffer_address>;
  table.GetDirectBufferCapacity = entry<direct_buffer_capacity, -1>;
}

}  // namespace fermata::vm::jni
