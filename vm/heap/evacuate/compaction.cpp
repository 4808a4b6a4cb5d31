#include "heap/evacuate/compaction.hpp"

namespace fermata::vm {

void compact(Spaces& spaces, Roots& roots) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(!spaces.barrier.is_marking());
  FERMATA_VM_ASSERT(spaces.young.used_eden().size == 0 && spaces.large.young().empty());
  spaces.blocks.evacuate_sparse_blocks(roots.pinned_arrays());
  const auto has_moved = [&](Object* object) {
    return spaces.blocks.contains(object) && object->is_forwarded();
  };
  spaces.for_each_old_object([&](Object* object) {
    for_each_slot(object, [&](HeapSlot* slot) {
      Object* const held = slot->load_unshared();
      if (has_moved(held)) slot->store_unshared(held->forwardee());
      // A stranded array is still young, and the slot may have moved to another card.
      if (spaces.young.contains(held)) spaces.barrier.card_table().dirty(slot);
    });
  });
  const auto update = [&](Object** root) {
    if (has_moved(*root)) *root = (*root)->forwardee();
  };
  spaces.visit_own_roots(update);
  roots.visit_strong(update);
  roots.update_weak(update, true);
  roots.visit_strings(update);
}

}  // namespace fermata::vm
