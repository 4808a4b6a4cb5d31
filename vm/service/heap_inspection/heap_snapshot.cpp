#include "service/heap_inspection/heap_snapshot.hpp"

#include "collector/root_sets.hpp"
#include "frames/frame_roots.hpp"
#include "frames/stack_walk.hpp"
#include "objects/core_classes.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "threads/thread_registry.hpp"
#include "threads/thread_roots.hpp"

namespace fermata::vm::service {
namespace {

HeapSnapshot::Thread read_thread(JavaThread& thread, bool is_exhausted) {
  HeapSnapshot::Thread seen{thread.object};
  // Readers know the thread that ran out by this frame, which it is about to have.
  if (is_exhausted) {
    Class* error = find_loaded_class(core.boot_loader, errors::out_of_memory);
    seen.calls.push_back({error->find_method("<init>", "()V"), 0});
  }
  auto depth = static_cast<uint32_t>(seen.calls.size());
  for (StackWalk frame(thread.stack); frame; frame.next())
    seen.calls.push_back({frame.method(), frame.bci()});
  for (FrameWalk walk(thread.stack); walk; walk.next()) {
    // The roots of a compiled frame count as those of its innermost method.
    visit_frame_roots(walk, [&](Object** slot) {
      if (*slot != nullptr) seen.roots.push_back({*slot, depth});
    });
    depth += walk.compiled() ? walk.compiled().method_count() : 1;
  }
  visit_thread_roots(thread, [&](Object** slot) {
    if (*slot != nullptr && *slot != thread.object) seen.roots.push_back({*slot, HeapSnapshot::no_frame});
  });
  return seen;
}

}  // namespace

HeapSnapshot take_heap_snapshot(const JavaThread* exhausted) {
  HeapSnapshot snapshot;
  for_each_thread(
      [&](JavaThread& thread) { snapshot.threads.push_back(read_thread(thread, &thread == exhausted)); });
  visit_global_roots([&](Object** slot) {
    if (*slot != nullptr) snapshot.global_roots.push_back(slot);
  });
  return snapshot;
}

}  // namespace fermata::vm::service
