#include "runtime/collection.hpp"

#include <fmt/core.h>

#include "heap/heap.hpp"
#include "objects/loader.hpp"
#include "runtime/class_loading.hpp"
#include "runtime/collection_history.hpp"
#include "runtime/compiled_code.hpp"
#include "runtime/frame_roots.hpp"
#include "runtime/monitors.hpp"
#include "runtime/root_sets.hpp"
#include "runtime/safepoints.hpp"
#include "runtime/strings.hpp"
#include "support/log.hpp"

namespace fermata::vm {
namespace {

// Bytes of class files between two collections that look for classes to unload, at least. A loaded class
// takes a few times its file.
constexpr size_t least_metadata_allowance = 4 * mib;
constexpr size_t metadata_per_class = kib;

// Relaxed throughout: these only decide when to collect.
std::atomic<size_t> metadata_since_full{0}, metadata_allowance{least_metadata_allowance};

std::mutex pending_list_lock;                // Taken only in the running state, so a stop finds it free.
std::atomic<uint32_t> pending_list_version;  // The futex of the Reference Handler; stops order its accesses.

class RuntimeRoots final : public Roots {
 public:
  std::vector<std::string> unloaded_names;  // Only if they are logged.

  void visit_strong(SlotVisitor visit) override {
    for_each_thread([&](JavaThread& thread) {
      visit_thread_roots(thread, visit);
      visit_stack_roots(thread, visit);
    });
    visit_global_roots(visit);
  }

  void visit_kept_while_young(SlotVisitor visit) override {
    visit_young_interned_strings(visit);
    if (compiler != nullptr) compiler->visit_young_objects(visit);
  }

  void update_weak(SlotVisitor update, bool include_old) override {
    update_weak_roots(update, include_old);
    if (include_old) sweep_interned_strings(update);
  }

  void visit_active_classes(FunctionRef<void(Class*)> visit) override {
    for_each_thread([&](JavaThread& thread) {
      for (Frame* frame = thread.top_frame; frame != nullptr; frame = frame->caller)
        visit_frame_classes(thread, *frame, visit);
    });
  }

  void forget_dead_classes() override {
    forget_dead_classes_everywhere();
    size_t live_metadata = 0;
    for (const auto& group : class_groups) {
      for (const auto& klass : group->classes) {
        if (klass->file == nullptr || group->is_root) continue;
        if (group->is_marked) {
          live_metadata += klass->file->bytes.size() + metadata_per_class;
          continue;
        }
        class_counts.unloaded.fetch_add(1, std::memory_order_relaxed);  // A statistic, with no partner.
        if (is_logged(LogTopic::class_unload)) unloaded_names.push_back(klass->external_name());
      }
    }
    metadata_since_full.store(0, std::memory_order_relaxed);
    metadata_allowance.store(std::max(least_metadata_allowance, live_metadata), std::memory_order_relaxed);
  }
};

bool is_done_already(CollectionKind kind, const HeapStatistics& seen, const HeapStatistics& now) {
  if (kind == CollectionKind::last_resort) return now.last_resorts != seen.last_resorts;
  return now.full.count != seen.full.count ||
         (kind == CollectionKind::young && now.young.count != seen.young.count);
}

std::string describe_collection(const char* cause, const HeapStatistics& before,
                                const HeapStatistics& after) {
  const int64_t nanoseconds =
      after.young.nanoseconds + after.full.nanoseconds - before.young.nanoseconds - before.full.nanoseconds;
  return fmt::format("GC({}) Pause {} ({}) {}M->{}M({}M) {:.3f}ms", before.young.count + before.full.count,
                     after.full.count != before.full.count ? "Full" : "Young", cause, before.used() / mib,
                     after.used() / mib, after.committed() / mib, static_cast<double>(nanoseconds) / 1e6);
}

}  // namespace

void collect_garbage(JavaThread& thread, CollectionKind kind, const char* cause, const HeapStatistics& seen) {
  RuntimeRoots roots;
  std::string log_line;
  bool has_pending = false;
  stop_the_world(thread, kind == CollectionKind::young ? "GenCollectForAllocation" : "GenCollectFull", [&] {
    const HeapStatistics before = heap_statistics();
    if (is_done_already(kind, seen, before)) return;
    for_each_thread([](JavaThread& each) { each.allocation_buffer.retire(); });
    deflate_idle_monitors();
    const int64_t start = monotonic_nanoseconds();
    const bool is_full = collect_heap(kind, roots) != CollectionKind::young;
    record_collection({is_full, cause, start, monotonic_nanoseconds(), before, heap_statistics()});
    has_pending = pending_reference_list() != nullptr;
    if (has_pending) pending_list_version.fetch_add(1, std::memory_order_relaxed);
    if (is_logged(LogTopic::gc)) log_line = describe_collection(cause, before, heap_statistics());
  });
  if (has_pending) futex_wake(pending_list_version);
  if (log_line.empty() && roots.unloaded_names.empty()) return;
  const BlockedScope blocked(thread);
  for (const std::string& name : roots.unloaded_names)
    write_log(LogTopic::class_unload, "unloading class " + name);
  if (!log_line.empty()) write_log(LogTopic::gc, log_line);
}

void note_class_metadata(JavaThread& thread, size_t bytes) {
  const size_t total = metadata_since_full.fetch_add(bytes + metadata_per_class, std::memory_order_relaxed);
  if (total > metadata_allowance.load(std::memory_order_relaxed)) {
    collect_garbage(thread, CollectionKind::full, "Metadata GC Threshold", heap_statistics());
  }
}

Ref take_pending_references() {
  const std::lock_guard lock(pending_list_lock);
  return std::exchange(pending_reference_list(), nullptr);
}

bool has_pending_references() {
  const std::lock_guard lock(pending_list_lock);
  return pending_reference_list() != nullptr;
}

void await_pending_references(JavaThread& thread) {
  while (!has_pending_references()) {
    const uint32_t version = pending_list_version.load(std::memory_order_relaxed);
    const BlockedScope blocked(thread);
    futex_wait(pending_list_version, version);
  }
}

}  // namespace fermata::vm
