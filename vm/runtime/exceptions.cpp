#include "runtime/exceptions.hpp"

#include <fmt/core.h>

#include "objects/loader.hpp"
#include "runtime/allocation.hpp"
#include "runtime/calls.hpp"
#include "runtime/class_loading.hpp"
#include "runtime/core_classes.hpp"
#include "runtime/events.hpp"
#include "runtime/initialization.hpp"
#include "runtime/reserved_stack.hpp"
#include "runtime/stack_trace.hpp"
#include "runtime/strings.hpp"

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

[[noreturn]] void throw_without_constructor(JavaThread& thread, Class* klass, std::string_view message) {
  const Root error(thread, new_error_without_constructor(thread, klass, message));
  fill_in_stack_trace(thread, error);
  throw_object(thread, error);
}

}  // namespace

void throw_object(JavaThread& thread, Ref throwable) {
  thread.pending_exception = throwable;
  throw JavaException();
}

void throw_new(JavaThread& thread, const char* class_name, std::string_view message, Handle cause) {
  throw_object(thread, new_throwable(thread, class_name, message, cause));
}

void throw_new(JavaThread& thread, Class* klass, Handle message, Handle cause) {
  throw_object(thread, new_throwable(thread, klass, message, cause));
}

Ref new_throwable(JavaThread& thread, const char* class_name, std::string_view message, Handle cause) {
  require_started(class_name, message);
  Class* klass = load_class(thread, core.boot_loader, class_name);
  const Root text(thread, message.empty() ? Ref() : new_string(thread, message));
  return new_throwable(thread, klass, text, cause);
}

Ref new_throwable(JavaThread& thread, Class* klass, Handle message, Handle cause) {
  initialize_class(thread, klass);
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

void throw_class_file_error(JavaThread& thread, const ClassFileError& error) {
  throw_new(thread, error.java_class, error.message);
}

void throw_stack_overflow(JavaThread& thread, std::string_view message) {
  require_started("java/lang/StackOverflowError", "try a larger -Xss");
  throw_without_constructor(thread, stack_overflow_error.get(thread), message);
}

void handle_stack_overflow(JavaThread& thread) {
  if (!open_reserved_stack(thread)) throw_stack_overflow(thread);
}

void handle_stack_overflow(JavaThread& thread, Method* callee, Slot* arguments) {
  {
    const NativeFrame frame(thread, callee, arguments);
    if (open_reserved_stack(thread)) return;
  }
  throw_stack_overflow(thread);
}

void throw_out_of_memory(JavaThread& thread, std::string_view message) {
  require_started(errors::out_of_memory, "try a larger -Xmx");
  events.out_of_memory(thread, message);
  if (thread.is_throwing_out_of_memory) throw_object(thread, *spare_out_of_memory_error);
  thread.is_throwing_out_of_memory = true;
  const ScopeExit done([&] { thread.is_throwing_out_of_memory = false; });
  throw_without_constructor(thread, out_of_memory_error.get(thread), message);
}

bool is_instance_of(Ref object, std::string_view class_name) {
  const Class* klass = find_loaded_class(core.boot_loader, class_name);
  return object != nullptr && klass != nullptr && object->klass()->is_subtype_of(klass);
}

std::string describe_throwable(Ref throwable) {
  const Ref message = throwable_message.get(throwable);
  return throwable->klass()->external_name() + (message != nullptr ? ": " + to_modified_utf8(message) : "");
}

void prepare_emergency_errors(JavaThread& thread) {
  stack_overflow_error.get(thread);
  const Root spare(thread,
                   new_error_without_constructor(thread, out_of_memory_error.get(thread), "Java heap space"));
  spare_out_of_memory_error = strong_global_references.add(spare.get());
}

}  // namespace fermata::vm
