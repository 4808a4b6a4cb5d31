// Copying references into an old array without looking up each one's page.
//
// Objects that have become old together lie near each other, so the pages from the lowest to the highest are
// fewer than the references. If none of those pages moves soon, no slot need be remembered.
#pragma once

#include "heap/barrier/page_table.hpp"
#include "objects/heap_slot.hpp"

namespace fermata::vm {

// False, with nothing copied, if that does not settle it. The ranges may overlap.
bool try_copy_neighbours(PageTable pages, HeapSlot* to, const HeapSlot* from, size_t count);

}  // namespace fermata::vm
