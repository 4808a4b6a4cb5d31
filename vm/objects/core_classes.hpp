// The classes that exist before any Java code runs.
#pragma once

#include <array>

#include "objects/class.hpp"

namespace fermata::vm {

struct CoreClasses {
  Loader* boot_loader = nullptr;
  Module* java_base = nullptr;
  Class *object = nullptr, *klass = nullptr, *string = nullptr, *throwable = nullptr;
  Class *cloneable = nullptr, *serializable = nullptr;
  Class *object_array = nullptr, *class_array = nullptr, *string_array = nullptr;
  std::array<Class*, 'Z' - 'A' + 1> primitives{}, primitive_arrays{};  // By letter_of.
};

inline constinit CoreClasses core;

// A Type is the letter of its descriptor.
constexpr size_t letter_of(Type type) { return static_cast<char>(type) - 'A'; }

// Type::nothing gives void.
inline Class* primitive_class(Type type) { return core.primitives[letter_of(type)]; }
inline Class* primitive_array_class(Type element) { return core.primitive_arrays[letter_of(element)]; }

}  // namespace fermata::vm
