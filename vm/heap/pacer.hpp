// When a cycle starts, and how much the threads that allocate must help it, so that it ends before the heap
// is full.
#pragma once

#include <atomic>

#include "heap/settings.hpp"

namespace fermata::vm {

// Sizes are of the old generation, as Spaces::tenured_bytes has it. Callers hold the spaces' lock, unless it
// says otherwise.
class Pacer {
 public:
  explicit Pacer(const HeapSettings& settings);

  // A cycle is due above this.
  size_t threshold() const { return threshold_; }
  size_t live_bytes() const { return live_bytes_; }
  // A soft reference that was last used before the result is cleared. Both times are in milliseconds.
  int64_t soft_horizon(int64_t now) const;

  void note_growth(size_t tenured);
  void note_marking_began(size_t tenured, int64_t now);
  void note_marking_ended(size_t tenured, size_t work);
  void note_swept(size_t tenured);

  // Without the lock, while marking. How long a thread should mark before it takes another allocation buffer.
  int64_t assist_nanoseconds(size_t work_done) const;
  // The same between markings: how long it should sweep, or leave the processor to the thread that begins the
  // next.
  int64_t delay_nanoseconds() const;

 private:
  const HeapSettings& settings_;
  size_t threshold_ = 0, live_bytes_ = 0;
  size_t floating_bytes_ = 0;  // Promoted during the last marking, and so kept unseen.
  size_t last_work_ = 0;
  int64_t last_marking_at_ = 0;
  // Of the marking in progress. They only decide who marks, so they are relaxed and have no partners.
  std::atomic<size_t> tenured_at_start_{0}, tenured_now_{0}, expected_work_{0};
  std::atomic<size_t> late_threshold_{0};  // By here, a marking should long have begun.
};

}  // namespace fermata::vm
