#include "heap/spaces.hpp"

namespace fermata::vm {

void compact(Spaces& spaces, Roots& roots) {
  spaces.blocks.evacuate_sparse_blocks();
  const auto update = [&](Object** slot) {
    if (spaces.blocks.contains(*slot) && (*slot)->is_forwarded()) *slot = (*slot)->forwardee();
  };
  spaces.for_each_old_object([&](Object* object) { for_each_slot(object, update); });
  spaces.visit_own_roots(update);
  roots.visit_strong(update);
  roots.update_weak(update, true);
  roots.visit_strings(update);
}

}  // namespace fermata::vm
