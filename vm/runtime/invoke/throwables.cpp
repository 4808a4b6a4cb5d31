#include "runtime/invoke/throwables.hpp"

#include <fmt/core.h>

#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/stack_trace.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

constinit KnownClass stack_overflow_error{"java/lang/StackOverflowError"};
constinit KnownClass out_of_memory_error{errors::out_of_memory};

// Thrown when there is no memory even for an error. Null until exceptions can be made.
Object** spare_out_of_memory_error = nullptr;

void require_started(const char* class_name, std::string_view message) {
  if (spare_out_of_memory_error == nullptr) {
    throw StartupError{fmt::format("The class library cannot start: {}: {}", class_name, message)};
  }
}

Ref new_error_without_constructor(JavaThread& thread, Class* klass, std::string_view message) {
  const Root error(thread, new_instance(thread, klass));
  if (!message.empty()) throwable_message.set(error, new_string(thread, message));
  return error;
}

Ref new_error_with_trace(JavaThread& thread, Class* klass, std::string_view message) {
  const Root error(thread, new_error_without_constructor(thread, klass, message));
  fill_in_stack_trace(thread, error);
  return error;
}

}  // namespace

Ref new_throwable(JavaThread& thread, const char* class_name, std::string_view message, Handle cause) {
  require_started(class_name, message);
  Class* klass = KnownClass(class_name).get(thread);
  const Root text(thread, message.empty() ? Ref() : new_string(thread, message));
  return new_throwable(thread, klass, text, cause);
}

Ref new_throwable(JavaThread& thread, Class* klass, Handle message, Handle cause) {
  Method* plain = message.is_null() ? klass->find_method("<init>", "()V") : nullptr;
  Method* constructor = plain != nullptr ? plain : klass->find_method("<init>", "(Ljava/lang/String;)V");
  if (constructor == nullptr) {
    throw_new(thread, errors::no_such_method,
              external_method_name(klass->external_name(), "<init>", "(Ljava/lang/String;)V"));
  }
  const Root throwable(thread, new_instance(thread, klass));
  if (plain != nullptr) {
    call(thread, constructor, throwable);
  } else {
    call(thread, constructor, throwable, message);
  }
  // Not through initCause, which some constructors use up.
  if (!cause.is_null()) throwable_cause.set(throwable, cause);
  return throwable;
}

void throw_new(JavaThread& thread, Class* klass, Handle message, Handle cause) {
  throw_object(thread, new_throwable(thread, klass, message, cause));
}

Ref new_stack_overflow_error(JavaThread& thread, std::string_view message) {
  require_started("java/lang/StackOverflowError", "try a larger -Xss");
  return new_error_with_trace(thread, stack_overflow_error.get(thread), message);
}

Ref new_out_of_memory_error(JavaThread& thread, std::string_view message) {
  require_started(errors::out_of_memory, "try a larger -Xmx");
  events.out_of_memory(thread, message);
  if (thread.exceptions.is_making_out_of_memory_error) return *spare_out_of_memory_error;
  thread.exceptions.is_making_out_of_memory_error = true;
  const ScopeExit done([&] { thread.exceptions.is_making_out_of_memory_error = false; });
  return new_error_with_trace(thread, out_of_memory_error.get(thread), message);
}

void prepare_emergency_errors(JavaThread& thread) {
  stack_overflow_error.get(thread);
  const Root spare(thread,
                   new_error_without_constructor(thread, out_of_memory_error.get(thread), "Java heap space"));
  spare_out_of_memory_error = strong_global_references.add(spare.get());
}

}  // namespace fermata::vm
