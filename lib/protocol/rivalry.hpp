// Keeps the requesters of different domains from waiting for each other.
//
// A requester stays inside its other domains while it reaches its stop, since its operation is host code
// that may use them. So two requesters can each be what the other waits for. Of those, the junior gives
// way: it lets its threads go, stops for the senior, and tries again. It keeps its seniority, so it is not
// passed over for ever.
#pragma once

#include <utility>

#include "protocol/thread.hpp"
#include "sync/scope_exit.hpp"

namespace fermata::internal {

// What a domain's requester tells those of other domains. All accesses are seq_cst, so of two requesters
// that each write their own and then read the other's, one sees the other.
struct Rivalry {
  // Not zero while it sleeps for late threads and is inside another domain. Less is more senior.
  Atomic<uint64_t> seniority;
  // During the stop with this epoch, its operation is waiting for the turn of `nested_domain`.
  Atomic<uint64_t> nesting_epoch;
  Atomic<Domain*> nested_domain;
};

// One request for a stop, through all its attempts.
class Contender {
 public:
  enum class Verdict { carries_on, gives_way, cannot_give_way };

  explicit Contender(Domain& domain) : domain_(domain) {}

  // Before it sleeps. False if it is inside no other domain, and so holds up nobody.
  bool enter();
  bool has_senior_rival();
  void leave();
  // Of the last attempt.
  Verdict take_verdict() { return std::exchange(verdict_, Verdict::carries_on); }

 private:
  template <typename Visit>
  void for_each_domain_held_up(Visit visit);

  Domain& domain_;
  Thread* membership_ = nullptr;
  uint64_t seniority_ = 0;
  Verdict verdict_ = Verdict::carries_on;
};

// Lasts while the caller waits for a domain's turn. It finds stops that are nested in opposite orders.
class TurnWait {
 public:
  explicit TurnWait(Domain& wanted);

  // Is the holder of that turn waiting, perhaps through others, for a stop of the caller's to end?
  bool would_deadlock() const { return would_deadlock_; }
  void end();

 private:
  bool would_deadlock_ = false;
  ScopeExit<EndOf<TurnWait>> exit_{{this}, Unarmed()};
};

}  // namespace fermata::internal
