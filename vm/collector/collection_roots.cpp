#include "collector/collection_roots.hpp"

#include <algorithm>

#include "collector/root_sets.hpp"
#include "frames/changed_frames.hpp"
#include "frames/compiler.hpp"
#include "frames/frame_roots.hpp"
#include "frames/watermarks.hpp"
#include "logging/log.hpp"
#include "objects/loader.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/intern_table.hpp"
#include "runtime/loading/class_loading.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_registry.hpp"
#include "threads/thread_roots.hpp"

namespace fermata::vm {

void RuntimeRoots::visit_globals(RootVisitor visit) { visit_global_roots(visit); }

size_t RuntimeRoots::count_threads() { return listed_threads().size(); }

void RuntimeRoots::visit_thread(size_t index, RootVisitor visit) {
  JavaThread& thread = *listed_threads()[index];
  visit_thread_roots(thread, visit);
  visit_stack_roots(thread.stack, visit);
}

void RuntimeRoots::visit_young_globals(RootVisitor visit) { visit_young_global_roots(visit); }

bool RuntimeRoots::visit_young_of_thread(size_t index, size_t& deep_frames, RootVisitor visit) {
  JavaThread& thread = *listed_threads()[index];
  visit_thread_roots(thread, visit);  // Handshakes change these while the thread waits.
  // This load and the exchange pair with the thread's stores in its transitions.
  StackState state = thread.stack.state.load(std::memory_order_relaxed);
  if (state == StackState::still_and_old) return true;
  const auto keep_and_visit = [&](Object** root) {
    java_heap->keep_in_place(*root);
    visit(root);
  };
  const RootVisitor visit_last_time = java_heap->is_defragmenting() ? RootVisitor(keep_and_visit) : visit;
  const bool is_still = state == StackState::still;
  const ChangedFrames changed =
      visit_changed_frames(thread.stack, deep_frames, is_still ? visit_last_time : visit, visit_last_time);
  deep_frames -= changed.deep_count;
  if (is_still)
    thread.stack.state.compare_exchange_strong(state, StackState::still_and_old, std::memory_order_relaxed);
  return changed.is_whole;
}

void RuntimeRoots::visit_kept_while_young(RootVisitor visit) {
  visit_young_interned_strings(visit);
  if (compiler != nullptr) compiler->visit_young_objects(visit);
}

std::vector<Object*> RuntimeRoots::pinned_arrays() {
  std::vector<Object*> arrays;
  for (const JavaThread* thread : listed_threads()) {
    for (const CriticalSection& section : thread->handles.critical_sections) arrays.push_back(section.array);
  }
  std::ranges::sort(arrays);
  arrays.erase(std::ranges::unique(arrays).begin(), arrays.end());
  return arrays;
}

void RuntimeRoots::update_weak(RootVisitor update, bool include_old) {
  update_weak_roots(update, include_old);
}

void RuntimeRoots::begin_cleaning_strings() { begin_cleaning_interned_strings(); }
bool RuntimeRoots::clean_some_strings() { return clean_some_interned_strings(); }
void RuntimeRoots::visit_strings(RootVisitor visit) { visit_interned_strings(visit); }

void RuntimeRoots::visit_active_classes(FunctionRef<void(Class*)> visit) {
  for_each_thread([&](JavaThread& thread) {
    for (FrameWalk walk(thread.stack); walk; walk.next()) {
      if (Class* klass = class_kept_by(walk)) visit(klass);
    }
  });
}

void RuntimeRoots::forget_dead_classes() {
  forget_dead_classes_everywhere();
  for (const auto& group : class_groups) {
    if (group->is_marked) continue;
    for (const auto& klass : group->classes) {
      if (klass->file == nullptr) continue;
      class_counts.unloaded_bytes += std::ssize(klass->file->bytes);
      class_counts.unloaded.fetch_add(1, std::memory_order_relaxed);  // A statistic, with no partner.
      if (is_logged(LogTopic::class_unload)) unloaded_names.push_back(klass->external_name());
    }
  }
}

void RuntimeRoots::tell_threads_about_marking() {
  const bool is_marking = java_barrier.is_marking();
  for (JavaThread* thread : listed_threads()) {
    thread->carrier.is_marking = is_marking;
    (is_marking ? arm_watermark : disarm_watermark)(*thread);
  }
}

void RuntimeRoots::share_work(size_t helpers, FunctionRef<void()> work) { helpers_.share(helpers, work); }

}  // namespace fermata::vm
