// Finds the constants that a class file's run-time annotations refer to (JVMS 4.7.16 to 4.7.22).
#pragma once

#include "classfile/class_file.hpp"

namespace fermata::vm {

// The offset in ClassFile::bytes of each such two-byte index. Nothing has checked annotations, so an index
// may be out of range, and what follows a flaw in an attribute is left out.
std::vector<size_t> find_annotation_constants(const ClassFile& file);

}  // namespace fermata::vm
