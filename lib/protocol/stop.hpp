// The life of a stop: take the turn, reach, clean up, operate, release, report.
//
// The holder of the turn owns every field that is not atomic.
#pragma once

#include "protocol/rendezvous.hpp"
#include "protocol/statistics.hpp"
#include "sync/turnstile.hpp"

namespace fermata::internal {

class Stops {
 public:
  using Operation = void (*)(void*);
  using Listener = void (*)(const fermata_stop_record*, void*);

  explicit Stops(Domain& domain) : domain_(domain), rendezvous_(domain) {}
  Stops(const Stops&) = delete;
  ~Stops();
  bool create() { return requested_epoch_.create(nullptr) && rendezvous_.create(); }

  fermata_status run(const fermata_stop_request& request, Operation operation, void* arg);
  fermata_status begin(const fermata_stop_request& request);
  fermata_status end();
  fermata_status shut_down();

  fermata_status set_listener(Listener listener, void* arg);
  fermata_status add_cleanup(Operation task, void* arg);
  fermata_status remove_cleanup(Operation task, void* arg);

  // Pairs with the store in reach(), for a thread that the requester has handed work to.
  bool is_stopped() const { return holds_.load(acquire) != 0; }
  // Pairs with the store in shut_down().
  bool is_shut_down() const { return is_shut_down_.load(acquire); }
  bool is_busy() const { return turnstile_.is_taken(); }
  // The epoch of the stop in progress if the calling thread requested it, else zero.
  uint64_t epoch_requested_by_caller() const;
  // Is the calling thread the requester of the stop in progress, or a helper?
  bool includes(Thread* caller) const;
  // Why the caller may not wait for other threads now, or FERMATA_OK.
  fermata_status check_may_wait(Thread* caller) const;

  void note_code_patched();
  void note_shared_operation() { ++record_.operations; }
  void reset_after_fork(Thread* survivor);

  const fermata_stop_record& record() const { return record_; }
  Statistics& statistics() { return statistics_; }

 private:
  struct Cleanup : ListLinks<Cleanup> {
    Operation task;  // Null once removed.
    void* arg;
  };
  // The status is FERMATA_OK without the turn if another stop has run the shared operation.
  struct Turn {
    fermata_status status;
    bool is_taken;
  };

  fermata_status hold(Thread* caller, const fermata_stop_request& request, Operation shared, void* arg,
                      bool& is_held);
  bool try_nest(Thread* caller);
  Turn take_turn(Thread* caller, Operation shared, void* arg, Deadline deadline);
  bool reach(Thread* caller, const char* reason, Deadline deadline, Contender& contender);
  void let_go();
  void abandon(const fermata_stop_request& request);
  void run_cleanups();
  void release_hold();
  void release_requesters_hold();
  void finish_stop();
  void resume_caller();
  uint64_t lap();
  template <typename Change>
  fermata_status with_turn(Change change);

  Domain& domain_;
  ThreadLocal requested_epoch_;
  Atomic<bool> is_shut_down_;

  alignas(cache_line) Turnstile turnstile_;
  Atomic<uint32_t> holds_;        // The callbacks and begins that keep the world stopped.
  Atomic<uint32_t> open_begins_;  // Those of them that fermata_stop_end may release.
  Thread* requester_ = nullptr;
  bool is_timed_ = false;
  uint64_t lap_began_ns_ = 0;
  Listener listener_ = nullptr;
  void* listener_arg_ = nullptr;
  List<Cleanup> cleanups_;
  fermata_stop_record record_{};
  Rendezvous rendezvous_;
  Statistics statistics_;
};

}  // namespace fermata::internal
