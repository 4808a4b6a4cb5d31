// The slots of old objects into which one that moves soon has been stored since the last young collection.
//
// Its size is fixed, and adding never waits for a collection. Well before it is full it asks for one. If the
// program stores on without allocating, it gives up, and the whole nursery must then become old.
#pragma once

#include <array>
#include <functional>

#include "heap/barrier/stripes.hpp"
#include "objects/heap_slot.hpp"

namespace fermata::vm {

// Stops order all this with the collector. So the accesses are relaxed, and pair only with each other.
class RememberedSlots {
 public:
  // Of each stripe.
  static constexpr uint32_t capacity = 32 * 1024;

  // `on_overflow` is called once between two collections, by the thread whose store was one too many.
  RememberedSlots(size_t processors, std::function<void()> on_overflow);

  // `is_known` says that the slot holds a young object already, and so has been added.
  void add(HeapSlot* slot, bool is_known) noexcept;

  bool wants_collection() const { return wants_collection_.load(std::memory_order_relaxed); }
  bool has_overflowed() const { return has_overflowed_.load(std::memory_order_relaxed); }

  // The rest need a stop. A slot may be listed twice, and may no longer hold a young object.
  size_t part_count() { return stripes_.all().size(); }
  std::span<HeapSlot* const> part(size_t index);
  void clear();

 private:
  struct alignas(64) Stripe {
    std::atomic<uint32_t> count{0};
    std::atomic<uint32_t> calls{0};  // Threads that race may lose a count.
    // The latest slots by a hash of their address, for a field that is set and cleared over and over.
    std::array<std::atomic<HeapSlot*>, 61> recent{};
    std::array<HeapSlot*, capacity> slots;  // Uninitialized, so that it takes no pages until it is used.
  };

  void reserve(Stripe& stripe, HeapSlot* slot);
  void overflow();

  Stripes<Stripe> stripes_;
  uint64_t generation_;  // Names the time since the last `clear`.
  const std::function<void()> on_overflow_;
  std::atomic<bool> wants_collection_{false}, has_overflowed_{false};
};

}  // namespace fermata::vm
