#include "service/heap_inspection/inspection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "platform/machine.hpp"
#include "references/java_heap.hpp"
#include "safepoints/safepoints.hpp"
#include "service/heap_inspection/huge_pages.hpp"
#include "support/console.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {
namespace {

constinit fermata_mutex turn_lock{};  // The library's kind, because it is held across a stop.

constexpr const char* short_of_memory =
    "Too little memory is left to read the heap beside the program. With jcmd, -stop needs far less";

// What a copy would share with the program: its heap and its native memory, but not the heap's free pages.
size_t bytes_to_share(size_t used_in_heap, size_t resident_in_heap) {
  const std::string sizes = read_small_file("/proc/self/statm").value_or("");
  const std::vector<std::string_view> pages = split(sizes, " ");
  const auto bytes_in = [&](size_t column) {
    return column < pages.size() ? parse_number<size_t>(pages[column]).value_or(0) * page_size() : 0;
  };
  constexpr size_t resident = 1, of_files = 2;
  return used_in_heap + bytes_in(resident) -
         std::min(bytes_in(resident), bytes_in(of_files) + resident_in_heap);
}

// While a copy lives, each page that the program changes takes a new one. No call fails when those run out:
// the kernel kills instead, in a container perhaps every process. So the copy must be given up in good time.
// This reads files, so it is for the blocked state.
class MemoryWatch {
 public:
  explicit MemoryWatch(size_t shared_bytes) : shared_bytes_(shared_bytes) {}

  // Its page tables and its marks.
  bool allows_copy() const { return spare_bytes() > shared_bytes_ / 32; }
  bool allows_whole_copy() const { return spare_bytes() > shared_bytes_ + shared_bytes_ / 4; }

  // How long it takes at least to use up what can be spared. 0 if nothing can.
  int64_t safe_nanoseconds() const {
    constexpr size_t shortest = 1'000'000, longest = 10'000'000;
    const size_t spare = spare_bytes();
    return spare == 0 ? 0
                      : static_cast<int64_t>(std::clamp(spare / bytes_per_nanosecond_, shortest, longest));
  }

 private:
  // Beyond a margin for a look that comes late, and for the time that the copy takes to die.
  size_t spare_bytes() const {
    constexpr size_t margin_nanoseconds = 10'000'000, least_margin = 8 * mib;
    const size_t margin =
        least_margin + std::min(margin_nanoseconds * bytes_per_nanosecond_, shared_bytes_ / 2);
    const size_t available = std::min(available_physical_memory(), groups_.available_memory());
    return available - std::min(available, margin);
  }

  const size_t shared_bytes_;
  // A fault that copies a page takes more than a microsecond.
  const size_t bytes_per_nanosecond_ = 3 * (java_heap->settings().processors + 1);
  const ControlGroups groups_{"/proc/self"};
};

WorkResult inspect_in_stop(const HeapSnapshot& snapshot, Inspector inspector) {
  std::pmr::string report;
  if (const int error = inspector(snapshot, report); error != 0) return {std::strerror(error)};
  return {{}, std::string(report)};
}

WorkResult await_copy(ProcessCopy& copy, const MemoryWatch& memory) {
  while (const int64_t nanoseconds = memory.safe_nanoseconds()) {
    const std::optional<WorkResult> result = copy.await(nanoseconds);
    if (!result) continue;
    rejoin_huge_pages();
    return *result;
  }
  return {short_of_memory};
}

}  // namespace

InspectionTurn::InspectionTurn(JavaThread& thread) : thread_(thread) {
  note_possible_safepoint();
  fermata_mutex_lock(&turn_lock, thread.carrier.mutator);
}

InspectionTurn::~InspectionTurn() { fermata_mutex_unlock(&turn_lock); }

WorkResult InspectionTurn::inspect(const InspectionRequest& request, Inspector inspector) const {
  const size_t used = java_heap->statistics().used(), resident = java_heap->resident_bytes();
  const BlockedScope blocked(thread_);
  const MemoryWatch memory(bytes_to_share(used, resident));
  const bool may_fail = request.manner == InspectionManner::beside_program;
  if (may_fail && !memory.allows_copy()) return {short_of_memory};
  const bool wants_copy =
      may_fail || (request.manner == InspectionManner::surest && memory.allows_whole_copy());

  HeapSnapshot snapshot;
  ProcessCopy copy;
  int refusal = 0;
  // Empty once the copy is at work. No stop comes if the VM has ended.
  std::optional<WorkResult> result = WorkResult{"The VM has ended"};
  const auto read_or_copy = [&]() -> std::optional<WorkResult> {
    snapshot = take_heap_snapshot(request.follows_exhaustion ? &thread_ : nullptr);
    if (!wants_copy) return inspect_in_stop(snapshot, inspector);
    refusal = copy.start("Heap Reader", java_heap->memory_without_objects(), [&](std::pmr::string& report) {
      snapshot.is_copy = true;
      return inspector(snapshot, report);
    });
    if (refusal == 0) return std::nullopt;
    return refusal == ENOMEM && may_fail ? WorkResult{short_of_memory} : inspect_in_stop(snapshot, inspector);
  };
  {
    const RunningScope running(thread_);
    stop_the_world(thread_, request.operation, [&] {
      try {
        result = read_or_copy();
      } catch (const std::bad_alloc&) {
        result = WorkResult{std::strerror(ENOMEM)};
      }
    });
  }
  if (refusal != 0 && refusal != ENOMEM) {
    print_warning(fmt::format("the program stood still while its heap was read, for want of a process: {}",
                              std::strerror(refusal)));
  }
  return result ? *result : await_copy(copy, memory);
}

}  // namespace fermata::vm::service
