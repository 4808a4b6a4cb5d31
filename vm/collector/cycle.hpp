// One concurrent cycle, from the view of the thread that runs it: InitialMark (a stop), showing the stacks,
// marking, Remark (a stop), sweeping, and if need be defragmenting (many stops).
#pragma once

#include "collector/cycle_roots.hpp"
#include "collector/pauses.hpp"

namespace fermata::vm {

// For tests, which go through these in order and may leave any out but the first and the last.
enum class CycleBreakpoint : uint8_t {
  after_initial_mark = 1,
  before_marking,
  before_remark,
  before_sweeping,
  before_moving,  // The search for references has caught up. Only if the cycle defragments.
  end = 0
};

struct CycleRequest {
  const char* cause;  // A literal.
  // Whether it should free all that it can: the program has asked for it, or is at rest.
  bool is_thorough = false;
};

// Its thread is in the running state between the phases.
class Cycle {
 public:
  Cycle(JavaThread& collector, CollectionParties& parties, Pauses& pauses, CycleRequest request,
        FunctionRef<void(CycleBreakpoint)> pass)
      : collector_(collector),
        parties_(parties),
        pauses_(pauses),
        request_(request),
        pass_(pass),
        roots_(parties.helpers) {}

  void run();

 private:
  void in_background(FunctionRef<void()> work);
  void log(std::string_view text);
  void log_phase(std::string_view name, int64_t start, int64_t end = monotonic_nanoseconds());
  // Has a young collection first if there is a `young_cause`, and logs the rest as the `phase`.
  void pause(const char* operation, std::string_view phase, const char* young_cause,
             FunctionRef<void()> work);
  void note_threads();

  void begin_marking();
  void show_stacks();
  bool try_to_finish_marking();
  void sweep();
  void defragment();
  void show_roots_to_defragmenter();
  void empty_sparse_regions();

  JavaThread& collector_;
  CollectionParties& parties_;
  Pauses& pauses_;
  const CycleRequest request_;
  const FunctionRef<void(CycleBreakpoint)> pass_;
  CycleRoots roots_;
  std::vector<fermata_thread_id> thread_ids_;
  int64_t number_ = 0, paused_nanoseconds_ = 0, longest_pause_ = 0;
  PoolUsages before_freeing_;
};

}  // namespace fermata::vm
