// Methods of the JDK that the VM implements itself, as plain C++ functions in the running state.
//
// A function takes the JavaThread and then the Java parameters, the receiver first:
//
//   Handle          any reference          Class&   a Class, or NullPointerException
//   Unused          a reference not read   Class*   a Class or null
//   bool, int8_t, uint16_t, int16_t, int32_t, int64_t, float, double
//
// It returns void, one of those primitives, a Ref or a Class*, and may throw Java exceptions.
#pragma once

#include <span>
#include <utility>

#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {

struct Unused {};

struct Builtin {
  std::string_view name;  // "name(descriptor)", or for a native method just "name".
  MethodEntry entry;
  int argument_slots;

  // `method_name` is the method's own, unless an agent has wrapped it.
  bool is_for(const Method& method, std::string_view method_name) const;
};

// A native method, or a bytecode method that the VM runs its own way, such as Math.sqrt.
struct BuiltinClass {
  std::string_view name;
  std::span<const Builtin> methods;
};

namespace builtin_detail {

template <typename T>
T read_argument(JavaThread& thread, Slot* slot) {
  if constexpr (std::is_same_v<T, Handle>) {
    return Handle(slot->reference());
  } else if constexpr (std::is_same_v<T, Unused>) {
    return {};
  } else if constexpr (std::is_same_v<T, Class*>) {
    return slot->bits != 0 ? class_of_mirror(slot->as<Object*>()) : nullptr;
  } else if constexpr (std::is_same_v<T, Class&>) {
    if (slot->bits == 0) throw_new(thread, errors::null_pointer);
    return *class_of_mirror(slot->as<Object*>());
  } else {
    return slot->as<T>();
  }
}

template <auto function>
struct Adapter;

template <typename Result, typename... Parameters, Result (*function)(JavaThread&, Parameters...)>
struct Adapter<function> {
  static constexpr int slots_before(size_t parameter) {
    constexpr int widths[] = {slots_of<Parameters>..., 0};
    int sum = 0;
    for (size_t i = 0; i < parameter; ++i) sum += widths[i];
    return sum;
  }
  static constexpr int argument_slots = slots_before(sizeof...(Parameters));

  template <size_t... index>
  static Result apply(JavaThread& thread, [[maybe_unused]] Slot* arguments, std::index_sequence<index...>) {
    return function(thread,
                    read_argument<Parameters>(
                        thread, arguments + std::integral_constant<int, slots_before(index)>::value)...);
  }

  static Slot entry(JavaThread& thread, Method* method, Slot* arguments) {
    const NativeFrame frame(thread, method, arguments);
    constexpr auto indices = std::index_sequence_for<Parameters...>();
    if constexpr (std::is_void_v<Result>) {
      apply(thread, arguments, indices);
      return {};
    } else if constexpr (std::is_same_v<Result, Class*>) {
      const Class* result = apply(thread, arguments, indices);
      return Slot::of(result != nullptr ? result->mirror() : Ref());
    } else {
      return Slot::of(apply(thread, arguments, indices));
    }
  }
};

}  // namespace builtin_detail

template <auto function>
constexpr Builtin builtin(std::string_view name) {
  using Adapter = builtin_detail::Adapter<function>;
  return {name, Adapter::entry, Adapter::argument_slots};
}

// For registerNatives and its kin: what they would register is bound already.
inline void do_nothing(JavaThread&) {}

// For ensureMaterializedForStackWalk: being passed here is what keeps a local variable alive.
inline void keep_argument_alive(JavaThread&, Unused) {}

std::span<const BuiltinClass* const> builtin_tables();

// Implements ExecutionHooks::bind_builtins from the tables listed in builtin_registry.cpp.
void bind_builtins(Class* klass);

// The built-in that a method of the boot loader would have if it had this name. Null if none.
MethodEntry find_builtin(const Method& method, std::string_view name);

}  // namespace fermata::vm
