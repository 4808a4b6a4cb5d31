// What a redefinition may not change: everything that other classes, or existing objects, rely on.
#pragma once

#include "classfile/class_file.hpp"

namespace fermata::vm::jvmti {

// Throws a Refusal that names the difference.
void require_same_shape(const ClassFile& current, const ClassFile& next);

}  // namespace fermata::vm::jvmti
