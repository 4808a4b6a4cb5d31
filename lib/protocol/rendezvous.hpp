// The requester's side of reaching a stop: arms the active threads and waits until each is safe.
#pragma once

#include <span>

#include "fermata/stop.h"
#include "protocol/priority_loans.hpp"
#include "protocol/rivalry.hpp"

namespace fermata::internal {

class Rendezvous {
 public:
  struct Awaited {
    Thread* thread;
    uint64_t cpu_time_ns;  // When the watch began. Zero if it is not watched.
  };

  explicit Rendezvous(Domain& domain) : domain_(domain) {}
  Rendezvous(const Rendezvous&) = delete;
  ~Rendezvous();
  bool create();

  // Closes the gate for `epoch`. False if the deadline passed first, or `contender` met a senior rival. The
  // gate is closed either way.
  bool reach(uint64_t epoch, const Thread* requester, Deadline deadline, Contender& contender);

  std::span<const Awaited> late() const { return {awaited_, remaining_}; }
  // After a successful reach(): fills in the fields about threads.
  void describe(fermata_stop_record& record) const;
  PriorityLoans& loans() { return loans_; }

 private:
  bool has_arrived(Thread& thread);
  void drop(Thread& thread);
  bool look();
  bool spin(uint64_t budget_ns);
  bool any_native() const;
  void synchronize();
  bool sleep(Deadline deadline, Contender& contender);
  void sleep_once(Deadline deadline);
  void watch();
  void lend_priority();

  Domain& domain_;
  Awaited* awaited_ = nullptr;  // The first `remaining_` have not been seen safe.
  size_t mapped_bytes_ = 0;
  uint32_t armed_ = 0;
  uint32_t dropped_ = 0;
  uint32_t remaining_ = 0;
  uint64_t epoch_ = 0;
  bool is_synchronized_ = false;
  Awaited last_{};
  uint64_t watch_began_ns_ = 0;
  PriorityLoans loans_;
};

// The bound on a sleep that waits for threads, some of which may need a signal, or another one.
Deadline preemption_deadline(const Domain& domain, Deadline deadline);
// Signals the thread if it is in a preemptible region.
void preempt(Thread& thread);

}  // namespace fermata::internal
