#include "runtime/allocation/cells.hpp"

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"

namespace fermata::vm {
namespace {

// Null if the group needs another array. Under metadata_lock.
HeapSlot* take_cell(ClassGroup& group) {
  if (!group.vacant_cells.empty()) {
    HeapSlot* cell = group.vacant_cells.back();
    group.vacant_cells.pop_back();
    return cell;
  }
  if (group.cell_arrays.empty() || group.cells_used == group.cell_arrays.back()->length) return nullptr;
  return group.cell_arrays.back()->element_slot(group.cells_used++);
}

}  // namespace

HeapSlot* new_cell(JavaThread& thread, ClassGroup* group, Handle value) {
  for (;;) {
    size_t array_count = 0;
    {
      const std::lock_guard lock(metadata_lock);
      array_count = group->cell_arrays.size();
      if (HeapSlot* cell = take_cell(*group)) {
        store_reference(cell, value.get());
        return cell;
      }
    }
    // Most groups need few cells, so the arrays start small and double. Each leaves room for its header.
    constexpr size_t first_size = 64, most_doublings = 5;
    const size_t size = first_size << std::min(array_count, most_doublings);
    const auto length = static_cast<int32_t>((size - Object::elements_offset) / heap_slot_size());
    const Ref array = new_pinned_object(thread, core.object_array, core.object_array->array_size(length));
    array->length = length;
    const std::lock_guard lock(metadata_lock);
    if (group->cell_arrays.size() != array_count) continue;
    group->cell_arrays.push_back(array);
    group->cells_used = 0;
  }
}

void free_cell(ClassGroup* group, HeapSlot* cell) {
  store_reference(cell, nullptr);
  group->vacant_cells.push_back(cell);
}

}  // namespace fermata::vm
