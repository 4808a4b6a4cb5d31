#include <fmt/core.h>

#include <unordered_set>

#include "heap/spaces.hpp"

namespace fermata::vm {
namespace {

class HeapVerifier {
 public:
  explicit HeapVerifier(Spaces& spaces) : spaces_(spaces) {
    for (const auto* headers : {&spaces.large.young(), &spaces.large.old()}) {
      for (LargeSpace::Header* header : *headers) large_objects_.insert(header->object());
    }
  }

  void run(Roots& roots) {
    const auto check_root = [this](Object** slot) { check(slot, nullptr); };
    roots.visit_strong(check_root);
    roots.update_weak(check_root, true);
    spaces_.visit_own_roots(check_root);

    spaces_.for_each_old_object([this](Object* object) {
      for_each_slot(object, [&](Object** slot) {
        check(slot, object);
        if (is_young(*slot) && *cards::of(slot) != cards::dirty)
          fail(slot, object, "is young, on a clean card");
      });
    });
    for (LargeSpace::Header* header : spaces_.large.young()) check_slots(header->object());
    const AddressRange survivors = spaces_.young.used_survivors();
    for (char* at = survivors.start; at != survivors.end();
         at += object_size(reinterpret_cast<Object*>(at))) {
      check_slots(reinterpret_cast<Object*>(at));
    }
  }

 private:
  bool is_young(Object* object) const {
    return spaces_.young.contains(object) ||
           (spaces_.large.contains(object) && LargeSpace::header_of(object).is_young);
  }

  void check_slots(Object* object) const {
    for_each_slot(object, [&](Object** slot) { check(slot, object); });
  }

  void check(Object** slot, const Object* holder) const {
    Object* object = *slot;
    if (object == nullptr) return;
    if (!spaces_.young.used_eden().contains(object) && !spaces_.young.used_survivors().contains(object) &&
        !spaces_.blocks.is_object(object) && !large_objects_.contains(object)) {
      fail(slot, holder, "is no object");
    }
    if (object->is_forwarded() || !is_class_id(object->class_id)) fail(slot, holder, "has a bad header");
  }

  [[noreturn]] static void fail(Object** slot, const Object* holder, const char* problem) {
    fatal(fmt::format("heap verification: {:#x}, held by {}, {}", reinterpret_cast<uintptr_t>(*slot),
                      holder != nullptr ? "a " + holder->klass()->external_name() : "a root", problem));
  }

  Spaces& spaces_;
  std::unordered_set<Object*> large_objects_;
};

}  // namespace

void verify_heap(Spaces& spaces, Roots& roots) { HeapVerifier(spaces).run(roots); }

}  // namespace fermata::vm
