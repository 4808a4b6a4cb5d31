// The one interface through which the program loads, stores and copies the references in a heap.
//
// A store into a young object tells the collector nothing. A store into an old one remembers the slot if the
// value is young or in a sparse region, so that no stop need scan the old generation. While that is being
// marked, the store also hands the value that it overwrites to the marker, which therefore finds all that was
// reachable when marking began. No safepoint may fall between the parts of a store. A load only decodes.
#pragma once

#include "heap/barrier/page_table.hpp"
#include "objects/object_slots.hpp"

namespace fermata::vm {

class RememberedSlots;

// The marker, as the barrier sees it. Any thread may call it, and reaches no safepoint.
class Snapshot {
 public:
  // Keeps the object, which may be null, alive through this marking.
  virtual void remember(Object* object) noexcept = 0;
  // Clears the java.lang.ref.Reference now, if the marker has decided to and has yet to get round to it.
  virtual void settle(Object* reference) noexcept = 0;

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
  void connect(PageTable pages, RememberedSlots& remembered) {
    pages_ = pages;
    remembered_ = &remembered;
  }
  void begin_marking(Snapshot& snapshot);
  void end_marking();

  PageTable pages() const { return pages_; }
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
    return load_without_barrier(slot);
  }

  // A release store, which pairs with `load`: even through a data race, no thread may see an object before
  // its header and zeroed fields.
  void store(HeapSlot* slot, Object* value) const {
    before_storing(slot, value);
    store_without_barrier<std::memory_order_release>(slot, value);
  }

  // These three are sequentially consistent, and pair with each other.
  Object* load_volatile(const HeapSlot* slot) const {
    assert_heap_is_accessible();
    return load_without_barrier<std::memory_order_seq_cst>(slot);
  }
  void store_volatile(HeapSlot* slot, Object* value) const {
    before_storing(slot, value);
    store_without_barrier<std::memory_order_seq_cst>(slot, value);
  }
  // Returns the value that it found. If the comparison fails, the barrier was needless but harmless.
  Object* compare_and_exchange(HeapSlot* slot, Object* expected, Object* value) const {
    before_storing(slot, value);
    return compare_and_exchange_without_barrier(slot, expected, value);
  }

  // Reference.get, which makes the referent strongly reachable again, and Reference.refersTo, which does not.
  Object* load_referent(Object* reference) const { return keep_alive(peek_at_referent(reference)); }
  Object* peek_at_referent(Object* reference) const {
    if (is_marking()) [[unlikely]]
      snapshot_->settle(reference);
    return load(referent_slot(reference));
  }

  // The ranges may overlap. Does not poll, so copy long runs in pieces.
  void copy(HeapSlot* to, const HeapSlot* from, size_t count) const;
  // All instance fields, into a new object of the same class that the program cannot see yet.
  void copy_fields(Object* to, Object* from) const;

  // For a slot of a small object that has been allocated since the last possible safepoint. That object is
  // young, so the collector need hear nothing.
  void initialize(HeapSlot* slot, Object* value) const {
    assert_heap_is_accessible();
    store_unshared(slot, value);
  }

  // Whether a store of the value anywhere in the holder has more to do than to write it.
  bool watches_stores(Object* holder, Object* value) const {
    return !pages_.is_young(holder) && (is_marking() || pages_.moves_soon(value));
  }

  // For an old slot into which an object that moves soon is about to be stored.
  void remember_slot(HeapSlot* slot) const noexcept;

 private:
  // Another thread may store between this and the store. Then its value is overwritten unseen, but the first
  // of the two has seen the value that the slot had when marking began, which is the one that counts.
  void before_storing(HeapSlot* slot, Object* value) const {
    assert_heap_is_accessible();
    if (pages_.state_of(slot) == PageState::young) return;
    if (is_marking()) [[unlikely]]
      snapshot_->remember(load_without_barrier(slot));
    if (pages_.moves_soon(value)) remember_slot(slot);
  }

  void copy_into_old(HeapSlot* to, const HeapSlot* from, size_t count) const;

  PageTable pages_;
  RememberedSlots* remembered_ = nullptr;
  Snapshot* snapshot_ = nullptr;  // Null between markings. Changes only during stops.
};

}  // namespace fermata::vm
