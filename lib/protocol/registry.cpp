// Allocates and recycles thread records.
#include "protocol/registry.hpp"

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "protocol/domain.hpp"

namespace fermata::internal {

Registry::~Registry() {
  for (uint32_t slot = 0; slot < size_.load(relaxed); ++slot) {
    std::free(records_[slot]->name);
    delete records_[slot];
  }
  unmap_pages(active.words_, mapped_bytes());
}

bool Registry::create(uint32_t max_threads, uint32_t initial_bits) {
  static_assert(highest_max_threads + guest_slots <= 1U << slot_bits);
  capacity_ = max_threads + guest_slots;
  initial_bits_ = initial_bits;
  // Reserved whole, so that readers never meet a table that is being moved.
  active.words_ = static_cast<Atomic<uint64_t>*>(map_pages(mapped_bytes()));
  if (active.words_ == nullptr) return false;
  attached.words_ = active.words_ + set_words();
  records_ = reinterpret_cast<Thread**>(attached.words_ + set_words());
  return true;
}

fermata_status Registry::allocate(Domain& domain, Role role, Thread*& out) {
  std::unique_ptr<Thread> spare;
  for (;;) {
    {
      const Locked locked(lock_);
      if (members_ + guests_ == capacity_ || (role == Role::member && members_ == capacity_ - guest_slots))
        return FERMATA_TOO_MANY_THREADS;
      if (free_ == nullptr && spare != nullptr) adopt(*spare.release());
      if (free_ != nullptr) {
        out = std::exchange(free_, free_->next_free);
        ++(role == Role::member ? members_ : guests_);
        return FERMATA_OK;
      }
    }
    // Not under the lock, where one sleep in malloc would queue up every thread that is attaching.
    spare.reset(new (std::nothrow) Thread(domain));
    if (spare == nullptr) return FERMATA_OUT_OF_RESOURCES;
    domain.poll_pages.introduce(*spare);
    spare->published_state().store(state::blocked, relaxed);
  }
}

// Every record is in use, so there are fewer than `capacity_`.
void Registry::adopt(Thread& thread) {
  thread.slot = size_.load(relaxed);
  thread.bits().store(initial_bits_, relaxed);
  records_[thread.slot] = &thread;
  // Pairs with size(): a stop that misses this slot began before its thread looks at the gate.
  size_.store(thread.slot + 1, seq_cst);
  push_free(thread);
}

void Registry::push_free(Thread& thread) {
  thread.next_free = free_;
  free_ = &thread;
}

void Registry::recycle(Thread& thread, Role role) {
  const Locked locked(lock_);
  push_free(thread);
  --(role == Role::member ? members_ : guests_);
}

Thread* Registry::find(fermata_thread_id id) const {
  const uint32_t slot = id & ((1U << slot_bits) - 1);
  return id != 0 && slot < size() ? records_[slot] : nullptr;
}

bool Registry::is_empty() {
  const Locked locked(lock_);
  return members_ + guests_ == 0;
}

void Registry::arm_all(uint32_t bits) {
  const Locked locked(lock_);
  initial_bits_ |= bits;
  for (uint32_t slot = 0; slot < size_.load(relaxed); ++slot) records_[slot]->bits().fetch_or(bits, seq_cst);
}

void Registry::keep_only(Thread* survivor, Role role) {
  lock_.reset();
  free_ = nullptr;
  members_ = guests_ = 0;
  if (survivor != nullptr) ++(role == Role::member ? members_ : guests_);
  for (uint32_t slot = size_.load(relaxed); slot-- > 0;) {
    Thread& thread = *records_[slot];
    if (&thread == survivor) continue;
    active.erase(thread);
    attached.erase(thread);
    thread.id.store(0, relaxed);
    thread.bits().store(initial_bits_, relaxed);
    thread.published_state().store(state::blocked, relaxed);
    push_free(thread);
  }
}

}  // namespace fermata::internal
