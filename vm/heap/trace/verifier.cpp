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
  explicit HeapVerifier(Spaces& spaces) : spaces_(spaces), young_ranges_(spaces.young.used_ranges()) {
    for (const auto* headers : {&spaces.large.young(), &spaces.large.old()}) {
      for (LargeSpace::Header* header : *headers) large_objects_.insert(header->object());
    }
  }

  void run(Roots& roots) {
    const auto check_root = [this](Object** root) { check(*root, nullptr); };
    roots.visit_strong(check_root);
    roots.update_weak(check_root, true);
    roots.visit_strings(check_root);
    spaces_.visit_own_roots(check_root);

    spaces_.for_each_old_object([this](Object* object) {
      for_each_slot(object, [&](const HeapSlot* slot) {
        Object* const held = slot->load_unshared();
        check(held, object);
        if (spaces_.is_young(held) && !spaces_.barrier.card_table().is_dirty(slot))
          fail(held, object, "is young, on a clean card");
      });
    });
    for (LargeSpace::Header* header : spaces_.large.young()) check_slots(header->object());
    for (AddressRange range : young_ranges_) {
      while (range.size != 0) {
        if (Object* object = take_first_object(range)) check_slots(object);
      }
    }
  }

 private:
  void check_slots(Object* object) const {
    for_each_slot(object, [&](const HeapSlot* slot) { check(slot->load_unshared(), object); });
  }

  void check(Object* object, const Object* holder) const {
    if (object == nullptr) return;
    if (std::ranges::none_of(young_ranges_, [&](AddressRange range) { return range.contains(object); }) &&
        !spaces_.blocks.is_object(object) && !large_objects_.contains(object)) {
      fail(object, holder, "is no object");
    }
    if (object->is_forwarded() || !is_class_id(object->class_id)) fail(object, holder, "has a bad header");
  }

  Spaces& spaces_;
  const std::vector<AddressRange> young_ranges_;
  std::unordered_set<Object*> large_objects_;
};

}  // namespace

void verify_heap(Spaces& spaces, Roots& roots) {
  assert_world_is_stopped();
  HeapVerifier(spaces).run(roots);
}

void verify_marks(Spaces& spaces, Roots& roots) {
  assert_world_is_stopped();
  std::unordered_set<Object*> seen;
  std::vector<Object*> unscanned;
  const auto reach = [&](Object* object, const Object* holder) {
    if (object == nullptr || !seen.insert(object).second) return;
    if (spaces.blocks.contains(object)
            ? !spaces.blocks.is_marked(object)
            : spaces.large.contains(object) && !LargeSpace::header_of(object).is_young_or_marked())
      fail(object, holder, "is live, but not marked");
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
    for_each_slot(object, [&](const HeapSlot* slot) { reach(slot->load_unshared(), object); });
  }
}

}  // namespace fermata::vm
