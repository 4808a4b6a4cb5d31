#include "runtime/allocation/allocation.hpp"

#include <cstring>

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/array_copy.hpp"
#include "runtime/allocation/collector.hpp"
#include "support/move_memory.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

void do_upkeep_if_needed(JavaThread& thread) {
  if (java_heap->needs_upkeep()) collector->do_upkeep(thread);
}

Allocation allocate_or_collect(JavaThread& thread, size_t size, bool pinned) {
  if (options.collect_every != 0) collector->collect_for_stress(thread);
  if (java_heap->assist_nanoseconds() != 0) collector->assist(thread, size);
  do_upkeep_if_needed(thread);
  AllocationBuffer& buffer = thread.carrier.allocation_buffer;
  Allocation allocation = java_heap->allocate(buffer, size, pinned);
  if (allocation.object == nullptr && thread.exceptions.is_making_out_of_memory_error && !pinned) {
    allocation = {java_heap->allocate_from_reserve(buffer, size), true};
    if (allocation.object == nullptr) throw_out_of_memory(thread);
  }
  if (allocation.object == nullptr) allocation = collector->collect_and_allocate(thread, size, pinned);
  if (allocation.object == nullptr) throw_out_of_memory(thread);
  return allocation;
}

// Copies `content`, which does not move, or else zeroes. No stop waits for that, or for the page faults.
// Meanwhile the object poses as a long[], which a collection does not look into.
void initialize_large_object(JavaThread& thread, Allocation allocation, size_t size, const char* content) {
  Object* const object = allocation.object;
  *object = {.class_id = primitive_array_class(Type::long_integer)->id};
  const Root root(thread, object);
  do_upkeep_if_needed(thread);  // Other memory may have to go back to the kernel before this is touched.
  const BlockedScope blocked(thread);
  if (content != nullptr) {
    move_memory(object->elements<char>(), content, size - Object::elements_offset);
  } else if (!allocation.is_zeroed) {
    std::memset(object->elements<char>(), 0, size - Object::elements_offset);
  }
  java_heap->touch_large_object(object, content == nullptr && allocation.is_zeroed);
}

void report_allocation(JavaThread& thread, Object* object, size_t size) {
  const AllocationBuffer& buffer = thread.carrier.allocation_buffer;
  const char* const start = reinterpret_cast<char*>(object);
  events.allocated_slowly(thread, object, size, buffer.top == start + size ? buffer.end - start : 0);
}

// `length` is 0 for anything but an array.
Ref allocate(JavaThread& thread, const Class* klass, size_t size, int32_t length = 0, bool pinned = false,
             const char* content = nullptr) {
  assert_not_in_stop();
  note_possible_safepoint();
  if (Object* object = pinned ? nullptr : try_allocate(thread, klass, size)) {
    if (length != 0) object->length = length;
    return object;
  }
  const bool is_large = size > large_object_threshold;
  const Allocation allocation =
      allocate_or_collect(thread, size, pinned || (is_large && klass->shape != Shape::primitive_array));
  if (is_large) initialize_large_object(thread, allocation, size, content);
  allocation.object->class_id = klass->id;
  if (length != 0) allocation.object->length = length;
  if (allocation_listeners.load(std::memory_order_relaxed) != 0) [[unlikely]]
    report_allocation(thread, allocation.object, size);
  return allocation.object;
}

}  // namespace

Ref new_instance(JavaThread& thread, Class* klass) { return allocate(thread, klass, klass->instance_size); }

Ref new_array(JavaThread& thread, Class* array_class, int32_t length) {
  if (length < 0) throw_new(thread, errors::negative_array_size, std::to_string(length));
  constexpr int32_t longest_array = INT32_MAX - 2;  // As on HotSpot.
  if (length > longest_array) throw_out_of_memory(thread, "Requested array size exceeds VM limit");
  return allocate(thread, array_class, array_class->array_size(length), length);
}

Ref new_multi_array(JavaThread& thread, Class* array_class, std::span<const int32_t> lengths) {
  for (const int32_t length : lengths) {
    if (length < 0) throw_new(thread, errors::negative_array_size, std::to_string(length));
  }
  const Root array(thread, new_array(thread, array_class, lengths[0]));
  for (int32_t index = 0; lengths.size() > 1 && index < lengths[0]; ++index) {
    set_element(array, index, new_multi_array(thread, array_class->component, lengths.subspan(1)));
    thread.poll();
  }
  return array;
}

Ref new_byte_array(JavaThread& thread, Bytes content) {
  const Root array(
      thread, new_array(thread, primitive_array_class(Type::byte), static_cast<int32_t>(content.size())));
  fill_new_array(thread, array,
                 [&](char* elements) { std::ranges::copy(content, reinterpret_cast<uint8_t*>(elements)); });
  return array;
}

void fill_new_array(JavaThread& thread, Handle array, FunctionRef<void(char*)> fill) {
  char* const elements = array->elements<char>();
  if (!is_immovable(array)) return fill(elements);
  const BlockedScope blocked(thread);
  fill(elements);
}

Ref copy_object(JavaThread& thread, Handle original) {
  Class* klass = original->klass();
  if (klass->shape == Shape::primitive_array && is_immovable(original)) {
    return allocate(thread, klass, object_size(original.get()), original->length, false,
                    original->elements<char>());
  }
  if (klass->is_array()) {
    const Root copy(thread, new_array(thread, klass, original->length));
    copy_array(thread, original, 0, copy, 0, copy->length);
    return copy;
  }
  const Ref copy = new_instance(thread, klass);
  java_barrier.copy_fields(copy, original.get());
  return copy;
}

Ref new_pinned_object(JavaThread& thread, Class* klass, size_t size) {
  return allocate(thread, klass, size, 0, true);
}

bool is_immovable(Ref object) { return object_size(object) > large_object_threshold; }

}  // namespace fermata::vm
