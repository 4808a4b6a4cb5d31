// One local variable or operand of a frame, and the Java types as C++ sees them.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "objects/object.hpp"

namespace fermata::vm {

// A long or double takes two slots and lives in the first. Types narrower than int are widened to int.
// A slot is always written whole, so that copying it never waits for a partial store.
struct Slot {
  uint64_t bits;

  template <typename T>
  static Slot of(T value) {
    if constexpr (std::is_convertible_v<T, Object*>) {
      return {reinterpret_cast<uintptr_t>(static_cast<Object*>(value))};
    } else if constexpr (std::is_same_v<T, float>) {
      return {std::bit_cast<uint32_t>(value)};
    } else if constexpr (sizeof(T) == 8) {
      return {std::bit_cast<uint64_t>(value)};
    } else {
      return {static_cast<uint32_t>(static_cast<int32_t>(value))};  // NOLINT(bugprone-signed-char-misuse)
    }
  }

  template <typename T>
  T as() const {
    if constexpr (std::is_same_v<T, Ref> || std::is_same_v<T, Object*>) {
      return reinterpret_cast<Object*>(bits);
    } else if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    } else if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(bits);
    } else if constexpr (!std::is_void_v<T>) {
      return static_cast<T>(bits);
    }
  }

  Object** reference() { return reinterpret_cast<Object**>(&bits); }
};

template <typename T>
constexpr int slots_of = std::is_arithmetic_v<T> && sizeof(T) == 8 ? 2 : 1;

// The first letter of a descriptor, with 'L' for arrays too.
enum class Type : char {
  boolean = 'Z',
  byte = 'B',
  character = 'C',
  short_integer = 'S',
  integer = 'I',
  long_integer = 'J',
  single_float = 'F',
  double_float = 'D',
  reference = 'L',
  nothing = 'V',
};

constexpr Type type_of(std::string_view descriptor) {
  return descriptor[0] == '[' ? Type::reference : static_cast<Type>(descriptor[0]);
}

constexpr int slot_count(Type type) {
  return type == Type::long_integer || type == Type::double_float ? 2 : type == Type::nothing ? 0 : 1;
}

// Calls `action(T{})` with the C++ type that stores a primitive Java type. Booleans are uint8_t.
template <typename Action>
decltype(auto) with_primitive_type(Type type, Action action) {
  switch (type) {
    case Type::boolean: return action(uint8_t{});
    case Type::byte: return action(int8_t{});
    case Type::character: return action(uint16_t{});
    case Type::short_integer: return action(int16_t{});
    case Type::integer: return action(int32_t{});
    case Type::single_float: return action(float{});
    case Type::double_float: return action(double{});
    default: FERMATA_VM_ASSERT(type == Type::long_integer); return action(int64_t{});
  }
}

// As a field or an element.
inline uint32_t size_of(Type type) {
  return type == Type::reference ? heap_slot_size()
                                 : with_primitive_type(type, [](auto zero) { return sizeof zero; });
}

}  // namespace fermata::vm
