// Invariant: each snapshot has a lower stack pointer than the one before it.
#include "protocol/snapshots.hpp"

#include <algorithm>
#include <iterator>

#include "platform/system.hpp"

namespace fermata::internal {

Snapshots::~Snapshots() { unmap(); }

uint32_t Snapshots::take(const CalleeSaved& saved, const Stack& stack, bool is_checked) {
  if (!stack.contains(saved.stack_pointer)) return 0;
  const auto here = reinterpret_cast<uintptr_t>(saved.stack_pointer);
  // The new one covers all that still matters of those that were taken here or lower.
  bool stands_in = false;
  for (; count_ != 0 && numbered(count_).stack_pointer <= here; --count_)
    stands_in = here - numbered(count_).stack_pointer < StackWindow::bytes;
  if (count_ == capacity_ && !grow()) return lost;
  Snapshot& snapshot = numbered(++count_);
  saved.copy_registers_to(snapshot.registers);
  std::fill(snapshot.registers + callee_saved_count, std::end(snapshot.registers), 0);
  snapshot.stack_pointer = here;
  snapshot.stands_in = stands_in ? 1 : 0;
  snapshot.window.copy(saved.stack_pointer, stack.base);
  if (is_checked && count_ == 1)
    first_uncovered_ = ReturnSlot::of_frame_past(reinterpret_cast<const void*>(here + StackWindow::bytes));
  return count_;
}

void Snapshots::note_return(const void* stack_pointer) {
  const auto here = reinterpret_cast<uintptr_t>(stack_pointer);
  // One that was taken a little lower, in a wrapper, may belong to the very call that is calling back.
  for (uint32_t number = count_; number != 0 && numbered(number).stack_pointer <= here; --number) {
    const uintptr_t distance = here - numbered(number).stack_pointer;
    if ((distance == 0 && numbered(number).stands_in == 0) || distance >= StackWindow::bytes)
      count_ = number - 1;
  }
}

std::span<uintptr_t> Snapshots::words(uint32_t count) const {
  static_assert(sizeof(Snapshot) == sizeof(Snapshot::registers) + 2 * sizeof(uintptr_t) + StackWindow::bytes);
  return {reinterpret_cast<uintptr_t*>(end_ - count), reinterpret_cast<uintptr_t*>(end_)};
}

// Not with malloc, whose lock a preempted thread may hold while its stop waits for this one.
bool Snapshots::grow() {
  const uint32_t capacity = 2 * capacity_ + 1;
  auto* larger = static_cast<Snapshot*>(map_pages(capacity * sizeof(Snapshot)));
  if (larger == nullptr) return false;
  std::copy_backward(end_ - count_, end_, larger + capacity);
  unmap();
  end_ = larger + capacity;
  capacity_ = capacity;
  return true;
}

void Snapshots::unmap() {
  if (capacity_ > 1) unmap_pages(end_ - capacity_, capacity_ * sizeof(Snapshot));
}

}  // namespace fermata::internal
