#include "natives/management/reachable_objects.hpp"

#include <bitset>
#include <unordered_map>

#include "objects/loader.hpp"
#include "runtime/frame_roots.hpp"
#include "runtime/root_sets.hpp"
#include "runtime/safepoints.hpp"
#include "runtime/stack_walk.hpp"

namespace fermata::vm::management {
namespace {

class Search {
 public:
  void reach_roots() {
    const auto reach_slot = [this](Object** slot) { reach(*slot); };
    for_each_thread([&](JavaThread& thread) {
      visit_thread_roots(thread, reach_slot);
      visit_stack_roots(thread, reach_slot);
      for (StackWalk frame(thread); frame; frame.next()) reach(frame.method()->holder->mirror_object);
    });
    visit_global_roots(reach_slot);
    // Other classes are reached through their loaders' lists.
    for (const auto& group : class_groups) {
      if (!group->is_root) continue;
      for (const auto& klass : group->classes) reach(klass->mirror_object);
    }
  }

  void finish(FunctionRef<void(Object*)> visit) {
    while (!pending_.empty()) {
      Object* object = pending_.back();
      pending_.pop_back();
      visit(object);
      reach_from(object);
    }
  }

 private:
  static constexpr size_t region_size = 256 * kib, object_alignment = 8;

  void reach(Object* object) {
    if (object == nullptr) return;
    const auto address = reinterpret_cast<uintptr_t>(object);
    auto seen = seen_by_region_[address / region_size][address % region_size / object_alignment];
    if (!seen) pending_.push_back(object);
    seen = true;
  }

  void reach_fields(Object* object, const std::vector<uint32_t>& offsets) {
    for (const uint32_t offset : offsets) reach(*object->address<Object*>(offset));
  }

  void reach_from(Object* object) {
    const Class* klass = object->klass();
    reach(klass->mirror_object);
    reach_fields(object, klass->reference_offsets);
    if (klass->shape == Shape::reference_array) {
      for (Object* element : std::span(object->elements<Object*>(), object->length)) reach(element);
    } else if (klass->shape == Shape::mirror && class_of_mirror(object) != nullptr) {
      reach_fields(object, class_of_mirror(object)->static_reference_offsets);
    }
  }

  std::unordered_map<uintptr_t, std::bitset<region_size / object_alignment>> seen_by_region_;
  std::vector<Object*> pending_;
};

}  // namespace

void for_each_reachable_object(FunctionRef<void(Object*)> visit) {
  Search search;
  search.reach_roots();
  search.finish(visit);
}

}  // namespace fermata::vm::management
