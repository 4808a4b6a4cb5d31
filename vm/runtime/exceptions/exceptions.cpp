#include "runtime/exceptions/exceptions.hpp"

#include "frames/reserved_stack.hpp"
#include "objects/loader.hpp"
#include "references/string_text.hpp"

namespace fermata::vm {

void throw_object(JavaThread& thread, Ref throwable) {
  thread.exceptions.pending = throwable;
  throw JavaException();
}

void throw_new(JavaThread& thread, const char* class_name, std::string_view message, Handle cause) {
  throw_object(thread, throwable_makers.by_name(thread, class_name, message, cause));
}

void throw_class_file_error(JavaThread& thread, const ClassFileError& error) {
  throw_new(thread, error.java_class, error.message);
}

void throw_stack_overflow(JavaThread& thread, std::string_view message) {
  throw_object(thread, throwable_makers.stack_overflow(thread, message));
}

void throw_out_of_memory(JavaThread& thread, std::string_view message) {
  throw_object(thread, throwable_makers.out_of_memory(thread, message));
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

bool is_instance_of(Ref object, std::string_view class_name) {
  return object != nullptr && is_subclass_of(object->klass(), class_name);
}

bool is_subclass_of(const Class* klass, std::string_view class_name) {
  for (; klass != nullptr; klass = klass->super) {
    if (klass->name == class_name && klass->loader->is_boot()) return true;
  }
  return false;
}

std::string describe_throwable(Ref throwable) {
  const Ref message = throwable_message.get(throwable);
  return throwable->klass()->external_name() + (message != nullptr ? ": " + to_modified_utf8(message) : "");
}

}  // namespace fermata::vm
