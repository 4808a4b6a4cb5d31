// Methods of the JDK that compiled code runs as C++, for which the processor has faster instructions.
//
// A routine takes the method's arguments and gives its result, or declines before it has reached a safepoint
// or changed anything that matters. The method itself is then called, so a routine need handle no error.
#pragma once

#include <optional>
#include <span>

#include "heap/spaces/spaces.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/array_copy.hpp"
#include "threads/handles.hpp"

namespace fermata::vm::jit {

struct Answer {
  Slot result;
  bool is_given;
};

constexpr Answer declined{{}, false}, done{{}, true};
// With an exception pending. For an error that shows only when it is too late to decline.
constexpr Answer threw = declined;

template <typename T>
Answer answer(T result) {
  return {Slot::of(result), true};
}

// The arguments are no roots.
using Routine = Answer (*)(JavaThread&, const Slot* arguments);

// A routine's short cases as a plain C function, which reaches no safepoint. See leaves.hpp. It takes the
// method's arguments, and gives an int with zeros above it, or a negative long to decline.
struct Leaf {
  intptr_t (*address)() = nullptr;  // Null if the routine has no leaf.
  // The type of the elements that it writes, apart from those of a new array. Empty if that may be any.
  std::optional<Type> written;
  // It then takes the thread first, and gives the new object, or null to decline.
  bool allocates = false;
};

struct Implementation {
  constexpr Implementation(Routine whole, Leaf short_cases = {}) : routine(whole), leaf(short_cases) {}
  Routine routine;
  Leaf leaf;
};

struct RoutineEntry {
  std::string_view holder, name, descriptor;
  Implementation implementation;
  // For a routine that needs more than compiled code does: an instruction, or a library. It is asked only
  // when a call of the method is being compiled, and may take its time.
  bool (*is_available)() = nullptr;
  // Where an update of the JDK has changed what the method does: the name of another that it added to the
  // class. Such an entry comes before the one for earlier updates.
  std::string_view companion;

  bool is_for(const Method& method) const;
};

// Null if there is none. For a method of the boot loader.
const Implementation* implementation_of(const Method& method);

// All tables, for a test of which entries bind.
std::vector<std::span<const RoutineEntry>> routine_tables();

// Each is in the file of its name.
std::span<const RoutineEntry> array_routines(), string_routines(), object_routines(), number_routines(),
    math_routines(), base64_routines(), checksum_routines(), cipher_routines(), digest_routines(),
    ghash_routines(), search_routines(), copy_routines(), memory_routines(), continuation_routines();

// The processors that have AVX-512 without VBMI lower their clock for it.
inline bool uses_avx512() {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi");
}

inline bool has_range(const Object* array, int64_t first, int64_t count) {
  return array != nullptr && (first | count) >= 0 && first + count <= array->length;
}

// The same in characters, of which an array of bytes may hold wide ones. Null if out of range.
template <typename Character, typename Element = uint8_t>
Character* characters_at(Object* array, int64_t first, int64_t count) {
  if (array == nullptr) return nullptr;
  FERMATA_VM_ASSERT(size_t{1} << array->klass()->element_shift == sizeof(Element));
  const auto room =
      static_cast<int64_t>(static_cast<uint32_t>(array->length) * sizeof(Element) / sizeof(Character));
  return (first | count) >= 0 && first + count <= room ? array->elements<Character>() + first : nullptr;
}

// From the thread's buffer, so it is young and zeroed. Null if it does not fit there, or would be large.
inline Object* try_new_array(JavaThread& thread, const Class* klass, int32_t length) {
  if (length < 0 || klass->array_size(length) > large_object_threshold) return nullptr;
  Object* array = try_allocate(thread, klass, klass->array_size(length));
  if (array != nullptr) array->length = length;
  return array;
}

}  // namespace fermata::vm::jit
