#include "service/heap_inspection/reachable_objects.hpp"

#include <bitset>
#include <unordered_map>

#include "collector/root_sets.hpp"
#include "frames/frame_roots.hpp"
#include "frames/stack_walk.hpp"
#include "objects/loader.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_roots.hpp"

namespace fermata::vm::service {
namespace {

class Search {
 public:
  void reach_roots() {
    const auto reach_slot = [this](Object** slot) { reach(*slot); };
    for_each_thread([&](JavaThread& thread) {
      visit_thread_roots(thread, reach_slot);
      visit_stack_roots(thread.stack, reach_slot);
      for (StackWalk frame(thread.stack); frame; frame.next()) reach(frame.method()->holder->mirror_object);
    });
    visit_global_roots(reach_slot);
    for (const auto& group : class_groups) {
      if (group->is_root) reach_group(group.get());
    }
  }

  void visit_all_reached(FunctionRef<void(Object*)> visit) {
    while (!pending_.empty()) {
      Object* object = pending_.back();
      pending_.pop_back();
      visit(object);
      reach_from(object);
    }
  }

 private:
  static constexpr size_t region_size = 256 * kib;

  void reach(Object* object) {
    if (object == nullptr) return;
    const auto address = reinterpret_cast<uintptr_t>(object);
    if (std::exchange(last_region_, address / region_size) != address / region_size)
      seen_in_last_region_ = &seen_by_region_[last_region_];
    auto seen = (*seen_in_last_region_)[address % region_size / Object::alignment];
    if (!seen) pending_.push_back(object);
    seen = true;
  }

  // Its classes live and die together, and keep their constants.
  void reach_group(const ClassGroup* group) {
    if (!seen_groups_.insert(group).second) return;
    for (const auto& klass : group->classes) reach(klass->mirror_object);
    for (Object* cells : group->cell_arrays) reach(cells);
    for (const ClassGroup* other : group->dependencies) {
      if (!other->classes.empty()) reach(other->classes.front()->mirror_object);
    }
  }

  void reach_from(Object* object) {
    const Class* klass = object->klass();
    reach(klass->mirror_object);
    for_each_slot(object, [this](const HeapSlot* slot) { reach(load_reference(slot)); });
    if (klass->shape == Shape::mirror && class_of_mirror(object) != nullptr)
      reach_group(class_of_mirror(object)->group);
  }

  using Seen = std::bitset<region_size / Object::alignment>;

  std::unordered_map<uintptr_t, Seen> seen_by_region_;
  uintptr_t last_region_ = 0;
  Seen* seen_in_last_region_ = nullptr;
  std::unordered_set<const ClassGroup*> seen_groups_;
  std::vector<Object*> pending_;
};

}  // namespace

void for_each_reachable_object(FunctionRef<void(Object*)> visit) {
  Search search;
  search.reach_roots();
  search.visit_all_reached(visit);
}

}  // namespace fermata::vm::service
