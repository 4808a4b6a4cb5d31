// Checks the reference maps of verified code against what else is known of it. Both throw a ClassFileError
// whose class is wrong_reference_map.
#pragma once

#include "classfile/class_file.hpp"

namespace fermata::vm {

constexpr const char* wrong_reference_map = "WrongReferenceMap";

// A frame's references must all be in the map, and its primitives must not.
void compare_maps_with_frames(const ClassFile& file, const MethodInfo& method);
// For code without frames: each load must find what it expects.
void compare_maps_with_loads(const MethodInfo& method, const Code& code);

}  // namespace fermata::vm
