// What the collectors share: the spaces, and the slots of an object.
#pragma once

#include "heap/barrier.hpp"
#include "heap/block_space.hpp"
#include "heap/large_space.hpp"
#include "heap/roots.hpp"
#include "heap/young_space.hpp"
#include "objects/loader.hpp"

namespace fermata::vm {

struct Spaces {
  YoungSpace young;
  BlockSpace blocks;
  LargeSpace large;
  // Guards `blocks` and `large`. Its holder reaches no safepoint, and keeps it for about a microsecond.
  Mutex<LockRank::spaces> lock;
  Object* pending_references = nullptr;  // Chained through Reference.discovered.

  size_t old_bytes() const { return blocks.used_bytes() + large.used_bytes(); }
  size_t tenured_bytes() const { return blocks.used_bytes() + large.old_bytes(); }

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
[[gnu::always_inline]] inline void for_each_strong_slot(Object* object, const Class* klass, Visit&& visit) {
  if (klass->shape == Shape::reference_array) {
    Object** slot = object->elements<Object*>();
    for (Object** end = slot + object->length; slot != end; ++slot) visit(slot);
    return;
  }
  for (const uint32_t offset : klass->reference_offsets) visit(object->address<Object*>(offset));
  if (klass->shape != Shape::mirror) [[likely]]
    return;
  // Null if the class lost a race to be defined.
  if (const Class* mirrored = class_of_mirror(object)) {
    for (const uint32_t offset : mirrored->static_reference_offsets) visit(object->address<Object*>(offset));
  }
}

template <typename Visit>
void for_each_slot(Object* object, Visit&& visit) {
  for_each_strong_slot(object, object->klass(), visit);
  if (object->klass()->shape == Shape::reference) visit(referent_slot(object));
}

struct ScavengePlan {
  uint32_t tenuring_age = 0;  // Objects that have survived this often go to the old generation.
  size_t survivor_limit = 0;  // So do those beyond this many bytes.
  size_t helpers = 0;
  size_t touching_distance = 0;  // Promoting threads take page faults this far ahead.
  bool promotes_all = false;     // Large objects too.
};

// Copies live young objects to the other survivor space or to the old generation, which must be swept.
void scavenge(Spaces& spaces, Roots& roots, const ScavengePlan& plan);

// Packs the old generation's small objects. The young generation must be empty.
void compact(Spaces& spaces, Roots& roots);

// -XX:+VerifyHeap: each ends the process if it finds a fault. The first looks for a reference that leads
// nowhere or lacks its card; the second, at the end of marking, for a live object that has no mark.
void verify_heap(Spaces& spaces, Roots& roots);
void verify_marks(Spaces& spaces, Roots& roots);

}  // namespace fermata::vm
