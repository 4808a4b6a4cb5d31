// What the collectors share: the spaces, the roots, and the slots of an object.
#pragma once

#include "heap/barrier.hpp"
#include "heap/block_space.hpp"
#include "heap/large_space.hpp"
#include "heap/roots.hpp"
#include "objects/loader.hpp"

namespace fermata::vm {

struct Spaces {
  YoungSpace young;
  BlockSpace blocks;
  LargeSpace large;
  Object* pending_references = nullptr;  // Chained through Reference.discovered.

  template <typename Visit>
  void for_each_old_object(Visit visit) const {
    blocks.for_each_object(visit);
    for (LargeSpace::Header* header : large.old()) visit(header->object());
  }

  // The roots that the heap itself knows and that young collections keep.
  void visit_own_roots(SlotVisitor visit) {
    visit(&pending_references);
    for (const auto& group : class_groups) {
      if (group->loader != nullptr) visit(&group->loader->object);
    }
  }
};

// Every reference in the object, except a referent.
template <typename Visit>
void for_each_strong_slot(Object* object, Visit&& visit) {
  const Class* klass = object->klass();
  if (klass->shape == Shape::reference_array) {
    Object** slot = object->elements<Object*>();
    for (Object** end = slot + object->length; slot != end; ++slot) visit(slot);
    return;
  }
  for (const uint32_t offset : klass->reference_offsets) visit(object->address<Object*>(offset));
  if (klass->shape != Shape::mirror) return;
  // Null if the class lost a race to be defined.
  if (const Class* mirrored = class_of_mirror(object)) {
    for (const uint32_t offset : mirrored->static_reference_offsets) visit(object->address<Object*>(offset));
  }
}

template <typename Visit>
void for_each_slot(Object* object, Visit&& visit) {
  for_each_strong_slot(object, visit);
  if (object->klass()->shape == Shape::reference) visit(referent_slot(object));
}

// Copies live young objects to the other survivor space or to the old generation; all of them to the old
// generation if `promote_all`.
void scavenge(Spaces& spaces, Roots& roots, bool promote_all);

// Frees dead old objects and unloads dead classes. The young generation must be empty.
void mark_and_sweep(Spaces& spaces, Roots& roots, bool clear_soft_references);

// Packs the old generation's small objects. The young generation must be empty.
void compact(Spaces& spaces, Roots& roots);

// -XX:+VerifyHeap: ends the process if a reference leads nowhere, or lacks its card.
void verify_heap(Spaces& spaces, Roots& roots);

}  // namespace fermata::vm
