#include "collector/pending_references.hpp"

#include "references/java_heap.hpp"

namespace fermata::vm {

Ref PendingReferences::take_all() {
  const std::lock_guard lock(lock_);
  return std::exchange(java_heap->pending_references(), nullptr);
}

bool PendingReferences::has_any() {
  const std::lock_guard lock(lock_);
  return java_heap->pending_references() != nullptr;
}

void PendingReferences::await_any(JavaThread& thread) {
  while (!has_any()) {
    // Pairs with `announce`. No stop can come between the look at the list and this.
    const uint32_t seen = announcements_;
    const BlockedScope blocked(thread);
    futex_wait(announcements_, seen);
  }
}

void PendingReferences::announce() {
  ++announcements_;  // Pairs with await_any.
  futex_wake(announcements_);
}

}  // namespace fermata::vm
