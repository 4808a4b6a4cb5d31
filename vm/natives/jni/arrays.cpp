// JNI's functions on arrays and direct buffers.
//
// Nothing here holds up a stop. A critical section on a large array, which never moves, uses it in place.
// One on a small array works on a copy, and makes that look as much like the array itself as it can.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "natives/java_values.hpp"
#include "natives/jni/entry.hpp"
#include "runtime/allocation.hpp"
#include "runtime/array_copy.hpp"
#include "runtime/calls.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/initialization.hpp"

namespace fermata::vm::jni {
namespace {

jsize length_of(JavaThread& thread, jarray array) {
  require_non_null(thread, handle_of(array));
  return object_of(array)->length;
}

void check_index(JavaThread& thread, jarray array, jsize index) {
  const jsize length = length_of(thread, array);
  if (index < 0 || index >= length) {
    throw_new(thread, errors::array_index,
              fmt::format("Index {} out of bounds for length {}", index, length));
  }
}

jobjectArray new_object_array(JavaThread& thread, jsize length, jclass component, jobject initial) {
  constexpr jsize stores_between_polls = 1024;
  initialize_class(thread, class_of(component)->element());
  Class* array_class = array_class_of(thread, class_of(component));
  auto* array = new_local<jobjectArray>(thread, new_array(thread, array_class, length));
  if (handle_of(initial).is_null()) return array;
  for (jsize index = 0; index < length; ++index) {
    store_element(object_of(array), index, object_of(initial));
    if ((index + 1) % stores_between_polls == 0) thread.poll();
  }
  return array;
}

jobject get_object_element(JavaThread& thread, jobjectArray array, jsize index) {
  check_index(thread, array, index);
  return new_local(thread, object_of(array)->reference_at(index));
}

void set_object_element(JavaThread& thread, jobjectArray array, jsize index, jobject value) {
  check_index(thread, array, index);
  Class* array_class = object_of(array)->klass();
  if (!handle_of(value).is_null() && !object_of(value)->klass()->is_subtype_of(array_class->component)) {
    std::string message =
        fmt::format("type mismatch: can not store {} to {}[{}]", object_of(value)->klass()->external_name(),
                    array_class->element()->external_name(), index);
    for (const Class* inner = array_class->component; inner->is_array(); inner = inner->component)
      message += "[]";
    throw_new(thread, errors::array_store, message);
  }
  store_element(object_of(array), index, object_of(value));
}

// Calls work(elements, done, size) on pieces that cover `size` bytes of the array's elements from `start`.
void in_pieces(JavaThread& thread, Handle array, size_t start, size_t size, size_t piece_size,
               FunctionRef<void(char*, size_t, size_t)> work) {
  if (size > piece_size && is_immovable(array)) {
    char* elements = array->elements<char>() + start;
    const BlockedScope blocked(thread);
    work(elements, 0, size);
    return;
  }
  for (size_t done = 0; done < size; done += piece_size) {
    if (done != 0) thread.poll();
    work(array->elements<char>() + start + done, done, std::min(piece_size, size - done));
  }
}

enum class Direction : uint8_t { from_array, to_array };

void copy_region(JavaThread& thread, jarray array, jsize start, jsize count, void* buffer,
                 Direction direction) {
  const jsize length = length_of(thread, array);
  if (count < 0) throw_new(thread, errors::array_index, fmt::format("Length {} is negative", count));
  if (start < 0 || start > length - count) {
    throw_new(thread, errors::array_index,
              fmt::format("Array region {}..{} out of bounds for length {}", start, int64_t{start} + count,
                          length));
  }
  const unsigned shift = object_of(array)->klass()->element_shift;
  in_pieces(thread, handle_of(array), static_cast<size_t>(start) << shift,
            static_cast<size_t>(count) << shift, bulk_chunk_size,
            [&](char* elements, size_t done, size_t size) {
              char* outside = static_cast<char*>(buffer) + done;
              if (direction == Direction::from_array) {
                std::memmove(outside, elements, size);
              } else {
                std::memmove(elements, outside, size);
              }
            });
}

size_t content_size(Ref array) { return static_cast<size_t>(array->length) << array->klass()->element_shift; }

void* copy_elements(JavaThread& thread, jarray array, jboolean* is_copy) {
  const jsize length = length_of(thread, array);
  void* copy = allocate_buffer(thread, content_size(object_of(array)));
  copy_region(thread, array, 0, length, copy, Direction::from_array);
  if (is_copy != nullptr) *is_copy = JNI_TRUE;
  return copy;
}

void release_elements(JavaThread& thread, jarray array, void* copy, jint mode) {
  if (mode != JNI_ABORT) copy_region(thread, array, 0, length_of(thread, array), copy, Direction::to_array);
  if (mode != JNI_COMMIT) std::free(copy);
}

template <typename T, typename Array, Type type>
struct PrimitiveArrays {
  static Array create(JavaThread& thread, jsize length) {
    return new_local<Array>(thread, new_array(thread, primitive_array_class(type), length));
  }
  static T* get(JNIEnv* env, Array array, jboolean* is_copy) {
    return static_cast<T*>(entry<copy_elements>(env, array, is_copy));
  }
  static void release(JNIEnv* env, Array array, T* copy, jint mode) {
    entry<release_elements>(env, array, copy, mode);
  }
  static void get_region(JNIEnv* env, Array array, jsize start, jsize count, T* to) {
    entry<copy_region>(env, array, start, count, to, Direction::from_array);
  }
  static void set_region(JNIEnv* env, Array array, jsize start, jsize count, const T* from) {
    entry<copy_region>(env, array, start, count, const_cast<T*>(from), Direction::to_array);
  }
};

// A thread's sections on one array share this, so that they see each other's writes.
struct CriticalSection {
  Object** array;  // A global reference, because C code may delete its own.
  char* elements;
  char* original;  // What the copy held when it last matched the array. Null if `elements` is no copy.
  size_t depth;
};

thread_local std::vector<CriticalSection> critical_sections;

template <typename T>
void store_changed(char* array, const char* copy, const char* original, size_t size) {
  T unchanged;  // Choosing where to store is much faster than a branch that the data decide.
  for (size_t at = 0; at < size; at += sizeof(T)) {
    T now, before;
    std::memcpy(&now, copy + at, sizeof now);
    std::memcpy(&before, original + at, sizeof before);
    *(now != before ? reinterpret_cast<volatile T*>(array + at) : &unchanged) = now;
  }
}

// Stores only the elements that C code changed, because other threads may have written the others.
void write_back(JavaThread& thread, const CriticalSection& section) {
  constexpr size_t compared_between_polls = 2 * kib;
  constexpr std::array by_shift{store_changed<uint8_t>, store_changed<uint16_t>, store_changed<uint32_t>,
                                store_changed<uint64_t>};
  const Handle array(section.array);
  const auto store = by_shift[array->klass()->element_shift];
  in_pieces(thread, array, 0, content_size(array), compared_between_polls,
            [&](char* elements, size_t done, size_t size) {
              const char *copy = section.elements + done, *original = section.original + done;
              if (std::memcmp(copy, original, size) != 0) store(elements, copy, original, size);
            });
}

void refresh(JavaThread& thread, const CriticalSection& section) {
  const Handle array(section.array);
  in_pieces(thread, array, 0, content_size(array), bulk_chunk_size / 2,
            [&](char* elements, size_t done, size_t size) {
              std::memcpy(section.original + done, elements, size);
              std::memcpy(section.elements + done, section.original + done, size);
            });
}

auto find_section(jarray array) {
  return std::ranges::find(critical_sections, object_of(array).get(),
                           [](const CriticalSection& section) { return *section.array; });
}

void* enter_critical(JavaThread& thread, jarray array, jboolean* is_copy) {
  require_non_null(thread, handle_of(array));
  // Writes always reach the array, whatever the mode of the release, and that is what callers ask about.
  if (is_copy != nullptr) *is_copy = JNI_FALSE;
  auto section = find_section(array);
  if (section == critical_sections.end()) {
    char *elements = object_of(array)->elements<char>(), *original = nullptr;
    if (!is_immovable(object_of(array))) {
      const size_t size = content_size(object_of(array));
      elements = static_cast<char*>(allocate_buffer(thread, 2 * size));
      original = elements + size;
    }
    section = critical_sections.insert(
        section, {strong_global_references.add(object_of(array)), elements, original, 0});
  } else if (section->original != nullptr) {
    write_back(thread, *section);
  }
  if (section->original != nullptr) refresh(thread, *section);
  ++section->depth;
  return section->elements;
}

// As on HotSpot, every mode ends the section and none discards its writes.
void leave_critical(JavaThread& thread, jarray array, void* elements, jint) {
  const auto section = array != nullptr
                           ? find_section(array)
                           : std::ranges::find(critical_sections, elements, &CriticalSection::elements);
  if (section == critical_sections.end()) return;
  const bool is_copy = section->original != nullptr;
  if (is_copy) write_back(thread, *section);
  if (--section->depth != 0) {
    if (is_copy) refresh(thread, *section);
    return;
  }
  if (is_copy) std::free(section->elements);
  strong_global_references.remove(section->array);
  critical_sections.erase(section);
}

jobject wrap_memory(JavaThread& thread, void* address, jlong capacity) {
  if (capacity > INT32_MAX) {
    throw_new(thread, errors::illegal_argument, fmt::format("capacity > Integer.MAX_VALUE: {}", capacity));
  }
  return new_local(
      thread, new_direct_buffer(thread, address, static_cast<jint>(std::max<jlong>(capacity, INT32_MIN))));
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

#define FERMATA_ADD_ARRAYS(Name, T, type)                 \
  {                                                       \
    using Arrays = PrimitiveArrays<T, T##Array, type>;    \
    table.New##Name##Array = entry<Arrays::create>;       \
    table.Get##Name##ArrayElements = Arrays::get;         \
    table.Release##Name##ArrayElements = Arrays::release; \
    table.Get##Name##ArrayRegion = Arrays::get_region;    \
    table.Set##Name##ArrayRegion = Arrays::set_region;    \
  }

void add_array_functions(JNINativeInterface_& table) {
  table.GetArrayLength = entry<length_of>;
  table.NewObjectArray = entry<new_object_array>;
  table.GetObjectArrayElement = entry<get_object_element>;
  table.SetObjectArrayElement = entry<set_object_element>;
  FERMATA_JNI_PRIMITIVES(FERMATA_ADD_ARRAYS)
  table.GetPrimitiveArrayCritical = entry<enter_critical>;
  table.ReleasePrimitiveArrayCritical = entry<leave_critical>;
  table.NewDirectByteBuffer = entry<wrap_memory>;
  table.GetDirectBufferAddress = entry<direct_buffer_address>;
  table.GetDirectBufferCapacity = entry<direct_buffer_capacity, -1>;
}

}  // namespace fermata::vm::jni
