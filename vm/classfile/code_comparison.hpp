// Whether a method does the same in two definitions of its class.
#pragma once

#include "classfile/class_file.hpp"

namespace fermata::vm {

// True if they differ only in where equal constants lie in their pools, or in debugging information.
bool have_equivalent_code(const ClassFile& one_file, const MethodInfo& one, const ClassFile& other_file,
                          const MethodInfo& other);

}  // namespace fermata::vm
