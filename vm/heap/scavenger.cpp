// The young collection.
//
// Invariant, before and after: an old slot that refers to a young object lies on a dirty card.
// Promotion cannot fail, because the old generation may exceed its budget until the collection ends.
#include <algorithm>
#include <cstring>

#include "heap/reference_processor.hpp"
#include "heap/spaces.hpp"
#include "support/options.hpp"

namespace fermata::vm {
namespace {

constexpr uint32_t usual_tenuring_age = 3;

// Cleans each dirty card of the range and passes its memory on.
template <typename Visit>
void take_dirty_cards(AddressRange range, Visit visit) {
  if (range.size == 0) return;
  uint8_t* const end = cards::of(range.end() - 1) + 1;
  for (uint8_t* card = cards::of(range.start); card != end; ++card) {
    card = static_cast<uint8_t*>(std::memchr(card, cards::dirty, end - card));
    if (card == nullptr) return;
    *card = cards::clean;
    const uintptr_t start = (reinterpret_cast<uintptr_t>(card) - cards::biased_table) << cards::shift;
    visit(AddressRange{reinterpret_cast<char*>(start), cards::span});
  }
}

class Scavenger final : ReferenceProcessor::Tracer {
 public:
  Scavenger(Spaces& spaces, bool promote_all)
      : spaces_(spaces),
        from_(spaces.young.from_space()),
        to_(spaces.young.to_space()),
        tenuring_age_(promote_all ? 0 : usual_tenuring_age) {}

  void run(Roots& roots) {
    scan_dirty_cards();
    const auto visit_root = [this](Object** slot) { relocate(slot); };
    roots.visit_strong(visit_root);
    roots.visit_kept_while_young(visit_root);
    spaces_.visit_own_roots(visit_root);
    drain();
    references_.process(*this, spaces_.pending_references);
    roots.update_weak(
        [this](Object** slot) { is_unreached(*slot) ? void(*slot = nullptr) : void(relocate(slot)); }, false);
    spaces_.large.sweep_young(tenuring_age_);
    spaces_.young.finish_collection(survivor_bytes_, debug_build || options.verify_heap);
  }

 private:
  Object* evacuate(Object* object) {
    const size_t size = object_size(object);
    const bool stays_young =
        (object->hash_and_age & Object::age_mask) < tenuring_age_ && survivor_bytes_ + size <= to_.size;
    Object* copy = stays_young ? reinterpret_cast<Object*>(to_.start + survivor_bytes_)
                               : spaces_.blocks.allocate(size, false);
    std::memcpy(copy, object, size);
    if (stays_young) {
      survivor_bytes_ += size;
      ++copy->hash_and_age;
    }
    object->forward_to(copy);
    if (copy->klass()->shape != Shape::primitive_array) unscanned_.push_back(copy);
    return copy;
  }

  // Returns whether the object is young after this collection.
  bool relocate(Object** slot) {
    Object* object = *slot;
    if (from_.contains(object)) {
      object = *slot = object->is_forwarded() ? object->forwardee() : evacuate(object);
    } else if (spaces_.large.contains(object)) {
      LargeSpace::Header& header = LargeSpace::header_of(object);
      if (!header.is_young) return false;
      if (!std::exchange(header.is_marked, true)) unscanned_.push_back(object);
      return header.age < tenuring_age_;
    }
    return to_.contains(object);
  }

  void scan_slot(Object** slot) {
    if (relocate(slot)) *cards::of(slot) = cards::dirty;
  }

  void drain() {
    while (!unscanned_.empty()) {
      Object* object = unscanned_.back();
      unscanned_.pop_back();
      for_each_strong_slot(object, [this](Object** slot) { scan_slot(slot); });
      if (object->klass()->shape != Shape::reference) continue;
      Object** referent = referent_slot(object);
      if (!is_unreached(*referent) || !references_.discover(object)) scan_slot(referent);
    }
  }

  // An old reference object keeps a young referent; the next full collection decides about it.
  void scan_on_card(Object* object, AddressRange card) {
    if (object->klass()->shape != Shape::reference_array) {
      for_each_slot(object, [this](Object** slot) { scan_slot(slot); });
      return;
    }
    Object** const elements = object->elements<Object*>();
    Object** const end = std::min(elements + object->length, reinterpret_cast<Object**>(card.end()));
    for (Object** slot = std::max(elements, reinterpret_cast<Object**>(card.start)); slot < end; ++slot) {
      scan_slot(slot);
    }
  }

  void scan_dirty_cards() {
    take_dirty_cards(spaces_.blocks.extent(), [this](AddressRange card) {
      spaces_.blocks.for_each_object_in(card, [&](Object* object) { scan_on_card(object, card); });
    });
    for (LargeSpace::Header* header : spaces_.large.old()) {
      if (header->object()->klass()->shape == Shape::primitive_array) continue;
      take_dirty_cards({reinterpret_cast<char*>(header), header->size},
                       [&](AddressRange card) { scan_on_card(header->object(), card); });
    }
  }

  bool is_unreached(Object* object) const {
    if (from_.contains(object)) return !object->is_forwarded();
    if (!spaces_.large.contains(object)) return false;
    const LargeSpace::Header& header = LargeSpace::header_of(object);
    return header.is_young && !header.is_marked;
  }

  bool is_reached(Object** slot) override {
    if (is_unreached(*slot)) return false;
    scan_slot(slot);
    return true;
  }

  void trace_from(Object** slot) override {
    scan_slot(slot);
    drain();
  }

  Spaces& spaces_;
  const AddressRange from_, to_;
  const uint32_t tenuring_age_;
  size_t survivor_bytes_ = 0;
  std::vector<Object*> unscanned_;
  ReferenceProcessor references_{false};
};

}  // namespace

void scavenge(Spaces& spaces, Roots& roots, bool promote_all) { Scavenger(spaces, promote_all).run(roots); }

}  // namespace fermata::vm
