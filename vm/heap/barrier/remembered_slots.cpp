#include "heap/barrier/remembered_slots.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr uint32_t slots_before_collection = RememberedSlots::capacity / 4;
// A call costs several times what the store does, even if it adds nothing, as when young objects are sorted
// in an old array. Making them old ends that.
constexpr uint32_t calls_before_collection = 32 * 1024, most_calls = 4 * calls_before_collection;

}  // namespace

RememberedSlots::RememberedSlots(size_t processors, std::function<void()> on_overflow)
    : stripes_(processors), on_overflow_(std::move(on_overflow)) {}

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

  const uint32_t place = stripe.count.fetch_add(1, relaxed);
  if (place >= capacity) return overflow();
  stripe.slots[place] = slot;
  if (place == slots_before_collection) wants_collection_.store(true, relaxed);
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
  wants_collection_.store(false, relaxed);
  has_overflowed_.store(false, relaxed);
}

}  // namespace fermata::vm
