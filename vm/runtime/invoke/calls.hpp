// Calling Java from C++.
#pragma once

#include <span>

#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {

// Calls exactly `method`, without dispatch and without initializing its class. References in `arguments`
// must have been read since the last safepoint: they become roots here, before any safepoint.
Slot call_with_slots(JavaThread& thread, Method* method, std::span<const Slot> arguments);

// Arguments are Handles, Refs, nullptr or primitives of the parameters' exact widths, the receiver first.
template <typename Result = void, typename... Arguments>
Result call(JavaThread& thread, Method* method, const Arguments&... arguments) {
  Slot slots[2 * sizeof...(Arguments) + 1]{};
  Slot* next = slots;
  [[maybe_unused]] const auto push = [&]<typename T>(const T& argument) {
    if constexpr (std::is_base_of_v<Handle, T>) {
      *next = Slot::of(argument.get());
    } else {
      *next = Slot::of(argument);
    }
    next += slots_of<T>;
  };
  (push(arguments), ...);
  return call_with_slots(thread, method, {slots, next}).template as<Result>();
}

// A class of the boot loader, or an array of one, loaded and initialized on first use.
class KnownClass {
 public:
  constexpr KnownClass(const char* name) : name_(name) {}
  Class* get(JavaThread& thread) const;

 private:
  const char* name_;
  mutable std::atomic<Class*> class_{nullptr};
};

// A method declared by a class of the boot loader. Finding it may collect, so pass objects as Handles.
class KnownMethod {
 public:
  constexpr KnownMethod(const char* class_name, const char* name, const char* descriptor)
      : holder_(class_name), name_(name), descriptor_(descriptor) {}
  Method* get(JavaThread& thread) const;

  template <typename Result = void, typename... Arguments>
  Result call(JavaThread& thread, const Arguments&... arguments) const {
    return vm::call<Result>(thread, get(thread), arguments...);
  }
  template <typename Result = void, typename... Arguments>
  Result call_virtual(JavaThread& thread, Handle receiver, const Arguments&... arguments) const {
    return vm::call<Result>(thread, select_for(thread, receiver), receiver, arguments...);
  }
  // For a constructor.
  template <typename... Arguments>
  Ref construct(JavaThread& thread, const Arguments&... arguments) const {
    const Root object(thread, allocate_holder(thread));
    call(thread, object, arguments...);
    return object;
  }

 private:
  Method* select_for(JavaThread& thread, Handle receiver) const;
  Ref allocate_holder(JavaThread& thread) const;

  KnownClass holder_;
  const char *name_, *descriptor_;
  mutable std::atomic<Method*> method_{nullptr};
};

// How methods are run and classes found. The layers that do it lie above this one, so start-up fills this in.
struct ExecutionHooks {
  MethodEntry interpret = nullptr;
  // Binds a native method, by setting its entry, and calls it.
  MethodEntry bind_native = nullptr;
  // Sets the entry of methods that the VM implements in C++. Called for each new class of the boot loader.
  void (*bind_builtins)(Class*) = nullptr;
  // Runs the JDK's verifier for class files without stack maps; throws the Java error.
  void (*verify_by_inference)(JavaThread&, Class*, const ClassFile&) = nullptr;
  // Loads and initializes a class of the boot loader.
  Class* (*initialized_boot_class)(JavaThread&, std::string_view name) = nullptr;
  // For thawed frames. See interpreter/interpreter.hpp.
  Slot (*resume_after_instruction)(JavaThread&, Slot* top) = nullptr;
};

inline constinit ExecutionHooks execution_hooks;

}  // namespace fermata::vm
