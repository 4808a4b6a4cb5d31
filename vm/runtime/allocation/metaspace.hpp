// The limits on class metadata: -XX:MaxMetaspaceSize and -XX:CompressedClassSpaceSize.
//
// People choose these limits on HotSpot, whose metadata is about a third the size of ours. So a class is
// charged for what it holds (constants, members, code, annotations and tables) at the least that HotSpot
// needs for it, and whatever fits there fits here. Translations and reference maps grow only with the code,
// so they need no charge of their own.
//
// A charge ends when its owner is freed. Each function here may collect, and throws OutOfMemoryError if
// unloading does not make room.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// For a class that has been laid out but not published: its record, its tables, and its file if it has one.
void charge_metaspace(JavaThread& thread, Class& klass);
// For a file that is to replace another.
void charge_metaspace(JavaThread& thread, ClassFile& file);

}  // namespace fermata::vm
