// Making Throwables. Lower folders get theirs from here through throwable_makers.
#pragma once

#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {

// `class_name` is a class of the boot loader. An empty message becomes null.
Ref new_throwable(JavaThread& thread, const char* class_name, std::string_view message = {},
                  Handle cause = {});
// The class is initialized.
Ref new_throwable(JavaThread& thread, Class* klass, Handle message, Handle cause = {});
[[noreturn]] void throw_new(JavaThread& thread, Class* klass, Handle message, Handle cause = {});

// These two run no Java code, so they work with no stack or heap left.
Ref new_stack_overflow_error(JavaThread& thread, std::string_view message);
Ref new_out_of_memory_error(JavaThread& thread, std::string_view message);

// At start-up: initializes the errors that must be throwable later, and sets one aside.
void prepare_emergency_errors(JavaThread& thread);

}  // namespace fermata::vm
