// Gives the memory of unloaded classes back to the kernel. They leave holes in the arena of each thread that
// loaded some, and malloc would keep them all. Trimming locks each arena in turn, so it is done only when
// there is much to gain.
#pragma once

#include <atomic>
#include <cstdint>

namespace fermata::vm {

// Both are for the blocked state, once the classes have been swept.
class MallocTrimmer {
 public:
  // Does nothing soon after the last time, since classes that keep coming would only take the pages again.
  void trim_if_due();
  // After a collection that was to free all that it can.
  void trim_now();

 private:
  void trim_beyond(int64_t least_class_file_bytes);

  // Relaxed, with no partners: these only decide when to trim.
  std::atomic<int64_t> trimmed_bytes_{0}, trimmed_at_{0};
};

}  // namespace fermata::vm
