#include "collector/cycle_roots.hpp"

#include "frames/compiler.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/intern_table.hpp"
#include "runtime/monitors/monitor_table.hpp"

namespace fermata::vm {
namespace {

void visit_while_running(JavaThread& thread, GlobalReferences& references, RootVisitor visit) {
  for (size_t index = 0; references.visit_some(index, visit);) thread.poll();
}

}  // namespace

void CycleRoots::mark_globals(JavaThread& thread) {
  visit_while_running(thread, strong_global_references,
                      [](Object** root) { java_barrier.keep_alive(*root); });
}

void CycleRoots::find_unmarked_weak_roots(JavaThread& thread) {
  unmarked_weak_globals_.clear();
  visit_while_running(thread, weak_global_references, [this](Object** root) {
    if (java_heap->is_unmarked(*root)) unmarked_weak_globals_.push_back(root);
  });
  if (compiler != nullptr)
    compiler->watch_objects(thread, [](const Object* object) { return java_heap->is_unmarked(object); });
}

void CycleRoots::show_to_defragmenter(JavaThread& thread) {
  unmarked_weak_globals_.clear();
  const auto note = [](Object** root) { java_heap->note_lasting_root(root); };
  visit_interned_strings_while_running(thread, note);
  visit_while_running(thread, strong_global_references, note);
  visit_while_running(thread, weak_global_references, note);
  if (compiler != nullptr)
    compiler->watch_objects(thread,
                            [](const Object* object) { return java_heap->is_in_sparse_region(object); });
}

void CycleRoots::visit_globals_in_cycle(RootVisitor visit) { visit_inflated_monitors(visit); }

void CycleRoots::update_weak_in_cycle(RootVisitor update) {
  assert_world_is_stopped();
  for (Object** root : unmarked_weak_globals_) {
    if (*root != nullptr) update(root);
  }
  if (compiler != nullptr) compiler->update_objects(update, /*only_watched=*/true);
}

}  // namespace fermata::vm
