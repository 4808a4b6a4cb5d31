#include "heap/barrier/remembered_slots.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr uint32_t slots_before_collection = RememberedSlots::capacity / 4;
// A call costs several times what the store does, even if it adds nothing, as when young objects are sorted
// in an old array. Making them old ends that.
constexpr uint32_t calls_before_collection = 32 * 1024, most_calls = 4 * calls_before_collection;

// The places that this thread may fill without a locked instruction. They lapse by themselves, so no stop has
// to visit the thread.
struct Reservation {
  uint64_t generation;
  HeapSlot** next;
  uint32_t left, size;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Reservation reserved{};

uint64_t generation_count = 0;  // Changes only at start-up and in stops.

}  // namespace

RememberedSlots::RememberedSlots(size_t processors, std::function<void()> on_overflow)
    : stripes_(processors), generation_(++generation_count), on_overflow_(std::move(on_overflow)) {}

void RememberedSlots::add(HeapSlot* slot, bool is_known) noexcept {
  Stripe& stripe = stripes_.own();
  const uint32_t calls = stripe.calls.load(relaxed) + 1;
  stripe.calls.store(calls, relaxed);
  if (calls >= calls_before_collection) [[unlikely]] {
    if (calls >= most_calls) return overflow();
    if (!wants_collection()) wants_collection_.store(true, relaxed);
  }
  if (is_known) return;
  // Whoever has put the slot here lists it too, before its next safepoint.
  auto& recent = stripe.recent[reinterpret_cast<uintptr_t>(slot) % stripe.recent.size()];
  if (recent.load(relaxed) == slot) return;
  recent.store(slot, relaxed);

  if (reserved.generation != generation_ || reserved.left == 0) return reserve(stripe, slot);
  *reserved.next++ = slot;
  --reserved.left;
}

// A thread's batches double, so that at most half of the places go unused. Those repeat the first slot.
void RememberedSlots::reserve(Stripe& stripe, HeapSlot* slot) {
  constexpr uint32_t largest_batch = 16;
  const uint32_t size = reserved.generation == generation_ ? std::min(2 * reserved.size, largest_batch) : 1;
  const uint32_t first = stripe.count.fetch_add(size, relaxed), end = std::min(first + size, capacity);
  if (first >= capacity) return overflow();
  std::fill(stripe.slots.begin() + first, stripe.slots.begin() + end, slot);
  reserved = {generation_, stripe.slots.data() + first + 1, end - first - 1, size};
  if (first <= slots_before_collection && slots_before_collection < end)
    wants_collection_.store(true, relaxed);
}

void RememberedSlots::overflow() {
  if (has_overflowed() || has_overflowed_.exchange(true, relaxed)) return;
  wants_collection_.store(true, relaxed);
  on_overflow_();
}

std::span<HeapSlot* const> RememberedSlots::part(size_t index) {
  assert_world_is_stopped();
  const Stripe& stripe = stripes_.all()[index];
  return {stripe.slots.data(), std::min(stripe.count.load(relaxed), capacity)};
}

void RememberedSlots::clear() {
  assert_world_is_stopped();
  for (Stripe& stripe : stripes_.all()) {
    if (stripe.calls.load(relaxed) == 0) continue;
    stripe.calls.store(0, relaxed);
    stripe.count.store(0, relaxed);
    for (auto& recent : stripe.recent) recent.store(nullptr, relaxed);
  }
  generation_ = ++generation_count;
  wants_collection_.store(false, relaxed);
  has_overflowed_.store(false, relaxed);
}

}  // namespace fermata::vm
