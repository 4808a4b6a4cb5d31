// What differs between the jdk.jfr modules of the supported releases.
//
// Nothing else in this folder knows a release. Events and constants are written by the names of their fields,
// natives bind where they are declared, and the fields of EventWriter that the VM sets have the same names in
// all.
#pragma once

namespace fermata::vm::recorder {

struct Dialect {
  int release;
  // The static field in which the JDK keeps what it knows of an event class.
  const char *event_class_field, *event_class_field_type;

  const char *writer_class, *writer_constructor;
  // Which arguments follow the buffer's bounds. The first says that the writer commits by storing to an
  // address, and not by a call.
  bool writer_stores_commits, writer_pins_thread;

  bool retransforms_with_two_flags;  // JVMUpcalls.onRetransform.
  const char* help_method;           // Of a command.
  const char* last_setting;          // The last parameter of DCmdConfigure.execute.

  // Of each type in metadata.bin.
  bool types_have_level, types_have_internal_flag;
};

const Dialect& dialect();

}  // namespace fermata::vm::recorder
