#include "service/heap_inspection/reachable_objects.hpp"

#include "heap/spaces/bits.hpp"
#include "references/heap_access.hpp"
#include "references/java_heap.hpp"

namespace fermata::vm::service {

ReachableObjects::ReachableObjects(const HeapSnapshot& snapshot, Visit visit) : is_copy_(snapshot.is_copy) {
  reach_roots(snapshot);
  while (!pending_.empty()) {
    Object* object = pending_.back();
    pending_.pop_back();
    visit(object);
    reach_from(object);
  }
  pending_ = decltype(pending_)();  // It may have grown large.
}

void ReachableObjects::reach(Object* object) {
  if (object != nullptr && reached_.insert(object)) pending_.push_back(object);
}

void ReachableObjects::reach_roots(const HeapSnapshot& snapshot) {
  for (const HeapSnapshot::Thread& thread : snapshot.threads) {
    reach(thread.object);
    for (const HeapSnapshot::ThreadRoot& root : thread.roots) reach(root.object);
    for (const HeapSnapshot::Call& call : thread.calls) reach(call.method->holder->mirror_object);
  }
  for (Object* const* slot : snapshot.global_roots) reach(*slot);
  for (const auto& group : class_groups) {
    if (group->is_root) reach_group(group.get());
  }
}

// Its classes live and die together, and keep their constants.
void ReachableObjects::reach_group(const ClassGroup* group) {
  if (!seen_groups_.insert(group).second) return;
  for (const auto& klass : group->classes) reach(klass->mirror_object);
  for (Object* cells : group->cell_arrays) reach(cells);
  for (const ClassGroup* other : group->dependencies) {
    if (!other->classes.empty()) reach(other->classes.front()->mirror_object);
  }
}

void ReachableObjects::reach_from(Object* object) {
  const Class* klass = object->klass();
  reach(klass->mirror_object);
  for_each_slot(object, [this](const HeapSlot* slot) { reach(load_reference(slot)); });
  if (klass->shape == Shape::mirror && class_of_mirror(object) != nullptr)
    reach_group(class_of_mirror(object)->group);
}

void ReachableObjects::consume(Visit visit) const {
  char* kept = reached_.heap.start;
  for (size_t page = 0; page < reached_.pages.size(); ++page) {
    if (reached_.pages[page].empty()) continue;
    char* const start = reached_.heap.start + page * huge_page_size;
    if (is_copy_) release_pages(kept, start - kept);
    kept = start;
    for (size_t place = 0; (place = bits::find(reached_.pages[page].data(), true, place,
                                               ObjectSet::places_per_page)) != ObjectSet::places_per_page;
         ++place)
      visit(reinterpret_cast<Object*>(start + place * Object::alignment));
  }
}

}  // namespace fermata::vm::service
