// The one interface through which the program loads, stores and copies the references in a heap.
//
// A store dirties the card of the slot, so that a young collection finds old-to-young references without
// scanning the old generation. While the old generation is being marked, a store first hands the value that
// it overwrites to the marker, which therefore finds all that was reachable when marking began. No safepoint
// may fall between the parts of a store. A load only decodes.
#pragma once

#include "heap/barrier/card_table.hpp"
#include "objects/object_slots.hpp"

namespace fermata::vm {

// The marker, as the barrier sees it.
class Snapshot {
 public:
  // Keeps the object, which may be null, alive through this marking. Any thread may call it. It reaches no
  // safepoint.
  virtual void remember(Object* object) noexcept = 0;

 protected:
  ~Snapshot() = default;
};

// It belongs to the heap's owner, who can so give it a fixed address.
class Barrier {
 public:
  constexpr Barrier() = default;
  Barrier(const Barrier&) = delete;
  Barrier& operator=(const Barrier&) = delete;

  // For the heap: when it is made, and during the stops at both ends of a marking.
  void set_card_table(CardTable table) { card_table_ = table; }
  void begin_marking(Snapshot& snapshot);
  void end_marking();

  CardTable card_table() const { return card_table_; }
  bool is_marking() const { return snapshot_ != nullptr; }

  // For a reference that is about to be overwritten, or has been read from a weak slot or root. Takes null.
  Object* keep_alive(Object* object) const noexcept {
    if (is_marking()) [[unlikely]]
      snapshot_->remember(object);
    return object;
  }

  // Pairs with `store`. What follows depends on the address, which orders it on every supported processor.
  Object* load(const HeapSlot* slot) const {
    assert_heap_is_accessible();
    return slot->load_without_barrier();
  }

  // A release store, which pairs with `load`: even through a data race, no thread may see an object before
  // its header and zeroed fields.
  void store(HeapSlot* slot, Object* value) const {
    before_overwriting(slot);
    slot->store_without_barrier<std::memory_order_release>(value);
    card_table_.dirty(slot);
  }

  // These three are sequentially consistent, and pair with each other.
  Object* load_volatile(const HeapSlot* slot) const {
    assert_heap_is_accessible();
    return slot->load_without_barrier<std::memory_order_seq_cst>();
  }
  void store_volatile(HeapSlot* slot, Object* value) const {
    before_overwriting(slot);
    slot->store_without_barrier<std::memory_order_seq_cst>(value);
    card_table_.dirty(slot);
  }
  // Returns the value that it found.
  Object* compare_and_exchange(HeapSlot* slot, Object* expected, Object* value) const {
    assert_heap_is_accessible();
    Object* const found = slot->compare_and_exchange_without_barrier(expected, value);
    if (found == expected) {
      keep_alive(found);
      card_table_.dirty(slot);
    }
    return found;
  }

  // Reference.get, which makes the referent strongly reachable again.
  Object* load_referent(Object* reference) const { return keep_alive(load(referent_slot(reference))); }

  // The ranges may overlap. Does not poll, so copy long runs in pieces.
  void copy(HeapSlot* to, const HeapSlot* from, size_t count) const;
  // All instance fields, into a new object of the same class that the program cannot see yet.
  void copy_fields(Object* to, Object* from) const;

  // For a slot of an object that has been taken from an allocation buffer since the last possible safepoint.
  // That object is young and its slots are null, so the collector need hear nothing.
  void initialize(HeapSlot* slot, Object* value) const {
    assert_heap_is_accessible();
    slot->store_unshared(value);
  }
  // Lets the first `size` bytes of a new object be initialized in that way, wherever it was allocated.
  void allow_initializing(Object* object, size_t size) const { card_table_.dirty(object, size); }

 private:
  void before_overwriting(const HeapSlot* slot) const {
    assert_heap_is_accessible();
    if (is_marking()) [[unlikely]]
      snapshot_->remember(slot->load_without_barrier());
  }

  CardTable card_table_;
  Snapshot* snapshot_ = nullptr;  // Null between markings. Changes only during stops.
};

}  // namespace fermata::vm
