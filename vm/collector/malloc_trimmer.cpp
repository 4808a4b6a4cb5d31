#include "collector/malloc_trimmer.hpp"

#include <malloc.h>

#include "platform/system.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {

// A class takes several times the size of its file.
void MallocTrimmer::trim_beyond(int64_t least_class_file_bytes) {
  const int64_t unloaded = class_counts.unloaded_bytes.load();  // A statistic, with no partner.
  if (unloaded - trimmed_bytes_.load(std::memory_order_relaxed) < least_class_file_bytes) return;
  trimmed_bytes_.store(unloaded, std::memory_order_relaxed);
  trimmed_at_.store(monotonic_nanoseconds(), std::memory_order_relaxed);
  malloc_trim(0);
}

void MallocTrimmer::trim_if_due() {
  constexpr int64_t least_nanoseconds_between = 2'000'000'000;
  if (monotonic_nanoseconds() - trimmed_at_.load(std::memory_order_relaxed) >= least_nanoseconds_between)
    trim_beyond(4 * mib);
}

void MallocTrimmer::trim_now() { trim_beyond(mib); }

}  // namespace fermata::vm
