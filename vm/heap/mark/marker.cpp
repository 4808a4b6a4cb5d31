#include "heap/mark/marker.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr size_t objects_per_step = 256;
constexpr ptrdiff_t slots_per_slice = 256;
// A thread may be waiting for metadata_lock, in the running state.
constexpr size_t entries_per_lock = 16;

}  // namespace

Marker::Marker(Spaces& spaces, size_t max_objects) : spaces_(spaces), snapshot_(spaces, max_objects) {}

void Marker::begin(bool clear_soft_references) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(unscanned_.empty() && slices_.empty() && unscanned_groups_.empty());
  spaces_.class_groups.begin_marking();
  marking_number_ = spaces_.class_groups.marking_number();
  unmarked_groups_ = unexamined_groups_ = spaces_.class_groups.size();
  references_ = ReferenceProcessor(clear_soft_references);
  snapshot_.rewind();
  young_ranges_ = {spaces_.young.used_eden(), spaces_.young.used_survivors()};
  for (LargeSpace::Header* header : spaces_.large.young()) young_large_objects_.push_back(header->object());
  mark(spaces_.pending_references);
}

bool Marker::take_remembered() {
  size_t count = 0;
  for (; count < objects_per_step; ++count) {
    Object* object = snapshot_.take();
    if (object == nullptr) break;
    mark(object);
  }
  return count != 0;
}

bool Marker::is_live(Object* object) const {
  if (spaces_.blocks.contains(object)) return spaces_.blocks.is_marked(object);
  return !spaces_.large.contains(object) || LargeSpace::header_of(object).is_young_or_marked();
}

[[gnu::always_inline]] inline void Marker::scan(Object* object, bool is_young) {
  const Class* klass = object->klass();
  if (klass->group->last_marking != marking_number_) [[unlikely]]
    mark(klass->group);
  if (klass->shape == Shape::reference_array && object->length > slots_per_slice) [[unlikely]] {
    HeapSlot* const elements = object->element_slots();
    (is_young ? young_slices_ : slices_).push_back({elements, elements + object->length});
    return;
  }
  for_each_strong_slot(object, klass, [this](const HeapSlot* slot) { mark_content_of(slot); });
  if (klass->shape == Shape::plain) [[likely]]
    return;
  if (klass->shape == Shape::reference) {
    // A young reference moves, so it cannot wait in a list.
    if (is_young || is_reached(referent_slot(object)) || !references_.discover(object))
      mark_content_of(referent_slot(object));
  } else if (klass->shape == Shape::mirror) {
    if (const Class* mirrored = class_of_mirror(object)) mark(mirrored->group);
  } else if (klass->shape == Shape::class_loader) {
    // Pairs with the store in loader_of.
    if (const Loader* loader =
            __atomic_load_n(object->address<Loader*>(loader_record_offset.in(object)), __ATOMIC_ACQUIRE))
      mark(loader->group);
  }
}

void Marker::scan_some(std::vector<Slice>& slices) {
  Slice& slice = slices.back();
  for (HeapSlot* const end = slice.next + std::min(slice.end - slice.next, slots_per_slice);
       slice.next != end;)
    mark_content_of(slice.next++);
  if (slice.next == slice.end) slices.pop_back();
}

// Objects wait their turn in a short queue while their memory is fetched.
void Marker::scan_some_objects() {
  constexpr size_t window = 8;
  std::array<Object*, window> queue;
  size_t entered = 0, left = 0;
  for (;;) {
    while (entered - left < window && entered < objects_per_step && !unscanned_.empty()) {
      __builtin_prefetch(queue[entered++ % window] = unscanned_.back());
      unscanned_.pop_back();
    }
    if (left == entered) return;
    scan(queue[left++ % window], false);
  }
}

// Whatever joins a group after the start was reachable then, or is new, so growth in between does no harm.
void Marker::scan_part_of_group() {
  const auto [group, first] = unscanned_groups_.back();
  unscanned_groups_.pop_back();
  const std::lock_guard lock(metadata_lock);
  if (first == 0) {
    if (group->loader != nullptr) mark(group->loader->object);
    for (ClassGroup* dependency : group->dependencies) mark(dependency);
  }
  const size_t end = first + entries_per_lock;
  for (size_t index = first; index < end; ++index) {
    if (index < group->classes.size()) mark(group->classes[index]->mirror_object);
    if (index < group->cell_arrays.size()) mark(group->cell_arrays[index]);
  }
  if (end < std::max(group->classes.size(), group->cell_arrays.size()))
    unscanned_groups_.push_back({group, end});
}

void Marker::find_some_root_groups() {
  const std::lock_guard lock(metadata_lock);
  for (size_t count = 0; count < entries_per_lock && unexamined_groups_ != 0; ++count) {
    if (ClassGroup* group = spaces_.class_groups[--unexamined_groups_]; group->is_root) mark(group);
  }
}

bool Marker::scan_some_young_roots() {
  if (!young_slices_.empty()) {
    scan_some(young_slices_);
  } else if (!young_large_objects_.empty()) {
    scan(young_large_objects_.back(), true);
    young_large_objects_.pop_back();
  } else if (!young_ranges_.empty()) {
    AddressRange& range = young_ranges_.back();
    for (size_t count = 0; count < objects_per_step && range.size != 0; ++count) {
      if (Object* object = take_first_object(range)) scan(object, true);
    }
    if (range.size == 0) young_ranges_.pop_back();
  } else {
    return false;
  }
  return true;
}

bool Marker::mark_some() {
  if (!unscanned_.empty()) {
    scan_some_objects();
  } else if (!slices_.empty()) {
    scan_some(slices_);
  } else if (!unscanned_groups_.empty()) {
    scan_part_of_group();
  } else if (unexamined_groups_ != 0) {
    find_some_root_groups();
  } else {
    return take_remembered();
  }
  return true;
}

bool Marker::sort_some_references() { return references_.sort_some(*this, objects_per_step); }

void Marker::trace_from(HeapSlot* slot) {
  mark_content_of(slot);
  while (mark_some()) {
  }
}

void Marker::finish(Roots& roots) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(unscanned_.empty() && slices_.empty() && unscanned_groups_.empty());
  references_.process(*this, spaces_.barrier, spaces_.pending_references);
  roots.update_weak([this](Object** root) { *root = is_live(*root) ? *root : nullptr; }, true);
}

void Marker::abandon() {
  assert_world_is_stopped();
  while (take_remembered()) {
  }
  unscanned_.clear();
  slices_.clear();
  young_slices_.clear();
  young_large_objects_.clear();
  unscanned_groups_.clear();
  spaces_.blocks.clear_marks();
  spaces_.large.clear_marks();
}

}  // namespace fermata::vm
