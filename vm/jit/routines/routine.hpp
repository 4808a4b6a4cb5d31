// Methods of the JDK that compiled code runs as C++, for which the processor has faster instructions.
//
// A routine takes the method's arguments and gives its result, or declines before it has reached a safepoint
// or changed anything that matters. The method itself is then called, so a routine need handle no error.
#pragma once

#include <span>

#include "runtime/allocation/array_copy.hpp"
#include "threads/handles.hpp"

namespace fermata::vm::jit {

struct Answer {
  Slot result;
  bool is_given;
};

constexpr Answer declined{{}, false}, done{{}, true};

template <typename T>
Answer answer(T result) {
  return {Slot::of(result), true};
}

// The arguments are no roots.
using Routine = Answer (*)(JavaThread&, const Slot* arguments);

struct RoutineEntry {
  std::string_view holder, name, descriptor;
  Routine routine;
  // For a routine that needs more than compiled code does: an instruction, or a library. It is asked only
  // when a call of the method is being compiled, and may take its time.
  bool (*is_available)() = nullptr;
};

// Null if there is none. For a method of the boot loader.
Routine routine_for(const Method& method);

// Each is in the file of its name.
std::span<const RoutineEntry> array_routines(), string_routines(), object_routines(), number_routines(),
    math_routines(), base64_routines(), checksum_routines(), cipher_routines(), class_routines(),
    digest_routines(), ghash_routines(), search_routines();

inline bool has_range(const Object* array, int64_t first, int64_t count) {
  return array != nullptr && (first | count) >= 0 && first + count <= array->length;
}

// The same in characters, of which an array of any primitive type may hold wide ones. Null if out of range.
template <typename Character>
Character* characters_at(Object* array, int64_t first, int64_t count) {
  if (array == nullptr) return nullptr;
  const int64_t room =
      (int64_t{array->length} << array->klass()->element_shift) / static_cast<int64_t>(sizeof(Character));
  return (first | count) >= 0 && first + count <= room ? array->elements<Character>() + first : nullptr;
}

// From the thread's buffer, so it is young and zeroed. Null if it does not fit there, or would be large.
Object* try_new_array(JavaThread& thread, const Class* klass, int32_t length);

// Runs `work`, which touches at least `bytes` of both primitive arrays, without holding up a stop. An array
// that is longer than a chunk never moves.
template <typename Work>
auto in_bulk(JavaThread& thread, size_t bytes, Object* one, Object* other, Work work) {
  if (bytes <= bulk_chunk_size) [[likely]]
    return work();
  const Root first(thread, one), second(thread, other);
  const BlockedScope blocked(thread);
  return work();
}

// The offset of the first byte that differs, or `size`.
size_t find_difference(const char* one, const char* other, size_t size);

}  // namespace fermata::vm::jit
