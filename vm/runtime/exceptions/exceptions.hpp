// Throwing Java exceptions from C++.
//
// The Throwable waits in ThreadExceptions::pending while a JavaException unwinds the C++ stack to the
// interpreter or to the JNI boundary. Whoever catches one and goes on must take the pending exception.
#pragma once

#include <string_view>

#include "threads/handles.hpp"

namespace fermata::vm {

struct JavaException {};

namespace errors {
constexpr const char* abstract_method = "java/lang/AbstractMethodError";
constexpr const char* arithmetic = "java/lang/ArithmeticException";
constexpr const char* array_index = "java/lang/ArrayIndexOutOfBoundsException";
constexpr const char* array_store = "java/lang/ArrayStoreException";
constexpr const char* class_cast = "java/lang/ClassCastException";
constexpr const char* class_not_found = "java/lang/ClassNotFoundException";
constexpr const char* illegal_access = "java/lang/IllegalAccessError";
constexpr const char* illegal_argument = "java/lang/IllegalArgumentException";
constexpr const char* illegal_monitor_state = "java/lang/IllegalMonitorStateException";
constexpr const char* illegal_state = "java/lang/IllegalStateException";
constexpr const char* incompatible_class_change = "java/lang/IncompatibleClassChangeError";
constexpr const char* instantiation = "java/lang/InstantiationException";
constexpr const char* internal = "java/lang/InternalError";
constexpr const char* interrupted = "java/lang/InterruptedException";
constexpr const char* linkage = "java/lang/LinkageError";
constexpr const char* negative_array_size = "java/lang/NegativeArraySizeException";
constexpr const char* no_class_definition = "java/lang/NoClassDefFoundError";
constexpr const char* no_such_field = "java/lang/NoSuchFieldError";
constexpr const char* no_such_method = "java/lang/NoSuchMethodError";
constexpr const char* null_pointer = "java/lang/NullPointerException";
constexpr const char* out_of_memory = "java/lang/OutOfMemoryError";
constexpr const char* unsatisfied_link = "java/lang/UnsatisfiedLinkError";
constexpr const char* unsupported_operation = "java/lang/UnsupportedOperationException";
}  // namespace errors

// Making a Throwable takes allocation, class loading and calls, which all throw in their turn. So start-up
// fills this in, from runtime/invoke/throwables.hpp.
struct ThrowableMakers {
  Ref (*by_name)(JavaThread&, const char* class_name, std::string_view message, Handle cause) = nullptr;
  Ref (*stack_overflow)(JavaThread&, std::string_view message) = nullptr;
  Ref (*out_of_memory)(JavaThread&, std::string_view message) = nullptr;
};
inline constinit ThrowableMakers throwable_makers;

[[noreturn]] void throw_object(JavaThread& thread, Ref throwable);
// `class_name` is a class of the boot loader. An empty message becomes null.
[[noreturn]] void throw_new(JavaThread& thread, const char* class_name, std::string_view message = {},
                            Handle cause = {});
[[noreturn]] void throw_class_file_error(JavaThread& thread, const ClassFileError& error);
// These two run no Java code, so they work with no stack or heap left.
[[noreturn]] void throw_stack_overflow(JavaThread& thread, std::string_view message = {});
[[noreturn]] void throw_out_of_memory(JavaThread& thread, std::string_view message = "Java heap space");

inline Ref take_pending_exception(JavaThread& thread) {
  return std::exchange(thread.exceptions.pending, nullptr);
}
// `class_name` is a class of the boot loader, and no interface. Neither loads anything.
bool is_instance_of(Ref object, std::string_view class_name);
bool is_subclass_of(const Class* klass, std::string_view class_name);

inline void require_non_null(JavaThread& thread, Handle object) {
  if (object.is_null()) throw_new(thread, errors::null_pointer);
}

// A stack is used up. Throws StackOverflowError, unless the thread may go on in its reserved zone. The second
// is for a call that has no frame yet, and keeps its arguments alive.
void handle_stack_overflow(JavaThread& thread);
void handle_stack_overflow(JavaThread& thread, Method* callee, Slot* arguments);

inline bool is_native_stack_used_up(const JavaThread& thread) {
  return static_cast<const char*>(__builtin_frame_address(0)) < thread.carrier.native_stack_limit;
}

// Call it in every unbounded recursion.
inline void check_native_stack(JavaThread& thread) {
  if (is_native_stack_used_up(thread)) [[unlikely]]
    handle_stack_overflow(thread);
}

// Before C++ calls a method whose arguments are in place.
inline void check_stacks_for_call(JavaThread& thread, Method* callee, Slot* arguments) {
  while (is_native_stack_used_up(thread) || arguments + callee->frame_slots > thread.stack.limit)
    [[unlikely]] handle_stack_overflow(thread, callee, arguments);
}

inline constinit KnownField<Ref> throwable_message{"java/lang/Throwable", "detailMessage"};
inline constinit KnownField<Ref> throwable_cause{"java/lang/Throwable", "cause"};

// "java.lang.Error: message", without running Java code.
std::string describe_throwable(Ref throwable);

}  // namespace fermata::vm
