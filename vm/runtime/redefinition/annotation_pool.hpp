// The constant pool that reflection sees of a class that has been redefined.
//
// A Method or Field object has a copy of its annotations, and looks up their constants only when it is first
// asked, however many redefinitions later. So an index must never change its meaning: reflection keeps the
// first definition's pool, and the constants that later annotations need are added behind it.
#pragma once

#include "objects/class_history.hpp"

namespace fermata::vm {

// Makes the annotations in `next` refer to that pool. False if the pool is full. During a stop.
[[nodiscard]] bool renumber_annotations(ClassFile& next, const ConstantPool& first, AddedConstants& added);

}  // namespace fermata::vm
