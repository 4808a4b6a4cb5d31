#include "heap/trace/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fermata::vm {
namespace {

[[noreturn]] void fail(const Object* object, const Object* holder, const char* problem) {
  fatal(fmt::format("heap verification: {:#x}, held by {}, {}", reinterpret_cast<uintptr_t>(object),
                    holder != nullptr ? "a " + holder->klass()->external_name() : "a root", problem));
}

class HeapVerifier {
 public:
  explicit HeapVerifier(Spaces& spaces) : spaces_(spaces) {
    spaces.large.for_each_unfreed_object([this](Object* object) { large_objects_.insert(object); });
    for (size_t part = 0; part < spaces.remembered.part_count(); ++part) {
      const std::span<HeapSlot* const> slots = spaces.remembered.part(part);
      remembered_.insert(slots.begin(), slots.end());
    }
  }

  void run(Roots& roots) {
    const auto check_root = [this](Object** root) { check(*root, nullptr); };
    roots.visit_strong(check_root);
    roots.update_weak(check_root, true);
    spaces_.visit_own_roots(check_root);

    spaces_.for_each_old_object([this](Object* object) {
      for_each_slot(object, [&](HeapSlot* slot) {
        Object* const held = load_unshared(slot);
        check(held, object);
        if (spaces_.pages.is_young(held) && !remembered_.contains(slot) &&
            !spaces_.remembered.has_overflowed())
          fail(held, object, "is young, in a slot that is not remembered");
      });
    });
    spaces_.for_each_object_in_nursery([this](Object* object) {
      for_each_slot(object, [&](const HeapSlot* slot) { check(load_unshared(slot), object); });
    });
  }

  void check(Object* object, const Object* holder) const {
    if (object == nullptr) return;
    if (!is_in_use(object)) fail(object, holder, "is no object");
    if (object->is_forwarded() || !is_class_id(object->class_id)) fail(object, holder, "has a bad header");
  }

 private:
  bool is_in_use(Object* object) const {
    const RegionSpace& space = spaces_.regions;
    if (!space.contains(object)) return large_objects_.contains(object);
    const Region& region = space.region_of(object);
    if (&region >= std::to_address(space.all().end()) || region.use == Region::Use::free) return false;
    return region.is_old() ? bits::test(region.used.data(), space.granule_of(object))
                           : spaces_.nursery.used_part(region).contains(object);
  }

  Spaces& spaces_;
  std::unordered_set<Object*> large_objects_;
  std::unordered_set<HeapSlot*> remembered_;
};

}  // namespace

void verify_heap(Spaces& spaces, Roots& roots) {
  assert_world_is_stopped();
  HeapVerifier verifier(spaces);
  verifier.run(roots);
  // Until the table has been cleaned, it holds dead strings, whose class outlasts them.
  roots.visit_strings([&](Object** root) { verifier.check(*root, nullptr); });
}

void verify_marks(Spaces& spaces, Roots& roots) {
  assert_world_is_stopped();
  std::unordered_set<Object*> seen;
  std::vector<Object*> unscanned;
  const auto reach = [&](Object* object, const Object* holder) {
    if (object == nullptr || !seen.insert(object).second) return;
    if (!spaces.is_marked(object)) fail(object, holder, "is live, but not marked");
    if (!spaces.class_groups.was_reached(*object->klass()->group))
      fail(object, holder, "has a class that is not marked");
    unscanned.push_back(object);
  };
  roots.visit_strong([&](Object** root) { reach(*root, nullptr); });
  reach(spaces.pending_references, nullptr);
  for (const auto& group : spaces.class_groups) {
    if (!spaces.class_groups.was_reached(*group)) continue;
    for (const auto& klass : group->classes) reach(klass->mirror_object, nullptr);
    for (Object* array : group->cell_arrays) reach(array, nullptr);
  }
  while (!unscanned.empty()) {
    Object* object = unscanned.back();
    unscanned.pop_back();
    for_each_slot(object, [&](const HeapSlot* slot) { reach(load_unshared(slot), object); });
  }
}

}  // namespace fermata::vm
