// Cells: how class metadata refers to objects.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// A slot at a fixed address that keeps `value` for as long as the group lives. Metadata refers to the heap
// only through these, so young collections need not look at it. It is an element of a pinned array, so use
// load_reference and store_reference.
HeapSlot* new_cell(JavaThread& thread, ClassGroup* group, Handle value);
// Lets the group use the cell again. Needs metadata_lock.
void free_cell(ClassGroup* group, HeapSlot* cell);

}  // namespace fermata::vm
