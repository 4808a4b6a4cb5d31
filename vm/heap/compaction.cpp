#include "heap/spaces.hpp"

namespace fermata::vm {

void compact(Spaces& spaces, Roots& roots) {
  spaces.blocks.evacuate_sparse_blocks(roots.pinned_arrays());
  const auto update = [&](Object** slot) {
    if (spaces.blocks.contains(*slot) && (*slot)->is_forwarded()) *slot = (*slot)->forwardee();
  };
  spaces.for_each_old_object([&](Object* object) {
    for_each_slot(object, [&](Object** slot) {
      update(slot);
      // A stranded array is still young, and the slot may have moved to another card.
      if (spaces.young.contains(*slot)) *cards::of(slot) = cards::dirty;
    });
  });
  spaces.visit_own_roots(update);
  roots.visit_strong(update);
  roots.update_weak(update, true);
  roots.visit_strings(update);
}

}  // namespace fermata::vm
