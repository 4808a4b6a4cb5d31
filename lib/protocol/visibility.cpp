// membarrier, the fence and the serialize page.
#include "protocol/visibility.hpp"

namespace fermata::internal {

Visibility::~Visibility() { unmap_pages(serialize_page_, page_size_); }

bool Visibility::create(uint32_t wanted) {
  const bool refused = wanted == FERMATA_VISIBILITY_MEMBARRIER && !register_membarrier();
  strategy_.store(refused ? uint32_t{FERMATA_VISIBILITY_FENCE} : wanted, relaxed);
  if (wanted != FERMATA_VISIBILITY_SERIALIZE_PAGE) return true;
  page_size_ = page_size();
  serialize_page_ = static_cast<char*>(map_pages(page_size_));
  if (serialize_page_ == nullptr) return false;
  sign_page(serialize_page_);
  return true;
}

void Visibility::order_transition(Thread& thread, uint32_t state) {
  if (serialize_page_ == nullptr) {
    // Pairs with Thread::is_safe. Storing again is the fence, in a form that race detectors understand.
    thread.published_state().store(state, FERMATA_KEY(transition_fence, seq_cst));
    return;
  }
  // x86 keeps stores in order, so once this one has landed or faulted, the state is visible.
  Atomic<char&>(serialize_page_[(thread.slot * size_t{cache_line}) & (page_size_ - 1)]).store(1, release);
  __atomic_signal_fence(seq_cst);
}

void Visibility::synchronize(Registry& registry) {
  if (serialize_page_ != nullptr) {
    const Locked locked(page_lock_);
    // The kernel interrupts other processors only for a page that is present and writable.
    Atomic<char&>(*serialize_page_).store(1, relaxed);
    protect_page(serialize_page_, Access::read);
    protect_page(serialize_page_, Access::read_write);
    return;
  }
  if (is_always_synchronized() || membarrier()) return;
  // A sandbox has closed since the domain was created. Every later transition will fence. Those in
  // flight have no barrier left to wait on, so outwait them: store buffers drain within microseconds,
  // and at every timer tick.
  constexpr uint64_t drain_ns = 20'000'000;
  registry.arm_all(bit::slow_transitions);
  sleep_ns(drain_ns);
  strategy_.store(FERMATA_VISIBILITY_FENCE, release);
}

void Visibility::reset_after_fork() {
  page_lock_.reset();
  if (serialize_page_ != nullptr) protect_page(serialize_page_, Access::read_write);
}

}  // namespace fermata::internal
