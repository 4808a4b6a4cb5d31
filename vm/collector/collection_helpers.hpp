// Who shares a young collection: the threads that it has stopped at a poll, which are on a processor already,
// and otherwise threads that exist for nothing else.
#pragma once

#include <atomic>

#include "support/basics.hpp"

namespace fermata::vm {

class JavaThread;

// Its threads never end, so it must last as long as the process.
class CollectionHelpers {
 public:
  // During a stop: calls `work` here, and at most once on each of up to `helpers` other threads. Returns when
  // all those calls have.
  void share(size_t helpers, FunctionRef<void()> work);

 private:
  void take_part();
  void help_if_wanted();
  void run_helper();
  void start_helpers(size_t wanted);
  void await_helpers();

  // These two are published by `vacancies_`, and by fermata_share_work.
  const FunctionRef<void()>* shared_work_ = nullptr;
  const JavaThread* requester_ = nullptr;
  std::atomic<uint32_t> vacancies_{0};  // How many more threads may join.
  std::atomic<uint32_t> jobs_{0};       // The futex of idle helpers.
  std::atomic<uint32_t> helping_{0};    // The futex of the requester.
  size_t helper_count_ = 0;             // Changes only during stops.
};

}  // namespace fermata::vm
