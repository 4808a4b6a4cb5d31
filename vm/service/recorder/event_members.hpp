// Gives the class file of an event the members that the JDK's instrumentation expects to find.
//
// A redefinition can add none, so they are there from the start, whether or not anything is ever recorded.
// The methods do nothing until the JDK fills them in.
#pragma once

#include "classfile/class_file.hpp"

namespace fermata::vm::recorder {

// Two longs for the times, a static field for the JDK, and the five methods of an event that it lacks. Empty
// if the file has the static field already, or has no room.
std::optional<std::vector<uint8_t>> with_event_members(const ClassFile& file, NameAndType own_field);

// For jdk.jfr.Event, whose methods are final only so that javac refuses to override them.
std::vector<uint8_t> with_overridable_methods(const ClassFile& file);

bool declares_event_method(const ClassFile& file);

// The value of the class's own @Registered.
std::optional<bool> registered_annotation(const ClassFile& file);

}  // namespace fermata::vm::recorder
