// JNI's functions on arrays.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "natives/java_values.hpp"
#include "natives/jni/array_pieces.hpp"
#include "natives/jni/entry.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/array_copy.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/linking/initialization.hpp"
#include "support/move_memory.hpp"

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
  return new_local(thread, load_element(object_of(array), index));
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
                move_memory(outside, elements, size);
              } else {
                move_memory(elements, outside, size);
              }
            });
}

// The elements of every empty array. They are no copy, as on HotSpot.
constinit jlong no_elements = 0;

void* copy_elements(JavaThread& thread, jarray array, jboolean* is_copy) {
  const jsize length = length_of(thread, array);
  if (is_copy != nullptr) *is_copy = length != 0;
  if (length == 0) return &no_elements;
  void* copy = allocate_buffer(thread, content_size(object_of(array)));
  copy_region(thread, array, 0, length, copy, Direction::from_array);
  return copy;
}

void copy_back(JavaThread& thread, jarray array, void* copy) {
  copy_region(thread, array, 0, length_of(thread, array), copy, Direction::to_array);
}

// Frees in the native state, because unmapping a large copy takes long.
void release_elements(JNIEnv* env, jarray array, void* copy, jint mode) {
  if (copy == &no_elements) return;
  if (mode == 0 || mode == JNI_COMMIT) entry<copy_back>(env, array, copy);
  if (mode == 0 || mode == JNI_ABORT) std::free(copy);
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
    release_elements(env, array, copy, mode);
  }
  static void get_region(JNIEnv* env, Array array, jsize start, jsize count, T* to) {
    entry<copy_region>(env, array, start, count, to, Direction::from_array);
  }
  static void set_region(JNIEnv* env, Array array, jsize start, jsize count, const T* from) {
    entry<copy_region>(env, array, start, count, const_cast<T*>(from), Direction::to_array);
  }
};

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
}

}  // namespace fermata::vm::jni
