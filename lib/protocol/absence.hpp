// Waiting, for a thread that may be in several domains.
//
// Invariant: a thread that sleeps in the library is outside every domain but the one that it waits for, so
// no domain's stop waits for another's. The exceptions are a domain in which it has forbidden safepoints, a
// thread that a signal has preempted, and a requester that is reaching its stop, for which see rivalry.hpp.
// Before it returns to the host it is inside them all again, at once.
#pragma once

#include "protocol/transitions.hpp"

namespace fermata::internal {

// The calling thread's records form a ring, which only it touches.
void link_membership(Thread& thread);
void unlink_membership(Thread& thread);
// One of them, or null, for a caller that is not in the domain that it is calling.
Thread* find_membership();

template <typename Visit>
void for_each_membership(Thread& first, Visit visit) {
  Thread* thread = &first;
  do {
    visit(*thread);
    thread = thread->next_membership;
  } while (thread != &first);
}

// Is the thread inside, and free to block?
bool may_step_out(Thread& thread);

// Makes the calling thread count as blocked in its other domains for a scope. If it is inside none, this
// does nothing at all.
class Absence {
 public:
  // What becomes of the caller's record in the domain that it waits for.
  enum class Own {
    blocks,  // It steps out with the rest.
    is_held  // It is in the middle of being admitted, and keeps its state and its context.
  };

  // Always inlined, because the frame that saves the registers must last.
  [[gnu::always_inline]] Absence(Thread* own_or_null, Own role) {
    if (own_or_null != nullptr && own_or_null->next_membership == own_or_null) return;
    fermata_internal_capture(&registers_);
    begin(own_or_null, role);
  }

  bool is_in_effect() const { return member_ != nullptr; }
  // Comes back everywhere, or, if some domain would hold the thread, nowhere.
  bool try_end();
  void end();

 private:
  template <typename Visit>
  void for_each_member(Visit visit);
  void begin(Thread* own_or_null, Own role);
  void step_out(Thread& thread);
  Thread* try_to_return();

  Thread* member_ = nullptr;
  Thread* held_ = nullptr;
  uint64_t mark_ = 0;  // Its bit of Thread::absences.
  CalleeSaved registers_;
  ScopeExit<EndOf<Absence>> exit_{{this}, Unarmed()};
};

// Makes the caller count as blocked for a scope, in every domain that it is attached to.
class BlockedScope {
 public:
  [[gnu::always_inline]] explicit BlockedScope(Thread* caller_or_null)
      : absence_(caller_or_null, Absence::Own::blocks),
        thread_(absence_.is_in_effect() ? nullptr : caller_or_null) {
    if (thread_ == nullptr) return;
    CalleeSaved registers;
    fermata_internal_capture(&registers);
    enter_blocked(*thread_, registers, Frame::lasts);
  }
  BlockedScope(const BlockedScope&) = delete;
  // Leaving may run handshakes, and those may unwind. No callback runs before that.
  ~BlockedScope() noexcept(false) {
    if (thread_ != nullptr) leave_blocked(*thread_);
  }

  // Ends the scope early, unless the thread would be held.
  bool try_leave() {
    if (thread_ == nullptr) return absence_.try_end();
    // Taken first, because the watermark handler may unwind once the thread is back.
    Thread* thread = std::exchange(thread_, nullptr);
    if (!try_leave_blocked(*thread)) thread_ = thread;
    return thread_ == nullptr;
  }

 private:
  Absence absence_;
  Thread* thread_;
};

}  // namespace fermata::internal
