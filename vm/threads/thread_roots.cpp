#include "threads/thread_roots.hpp"

#include "threads/continuation_entry.hpp"

namespace fermata::vm {

void visit_thread_roots(JavaThread& thread, RootVisitor visit) {
  for (Object** slot :
       {&thread.object, &thread.current_object, &thread.scoped_value_cache, &thread.exceptions.pending,
        &thread.exceptions.asynchronous, &thread.waits.contended_monitor, &thread.waits.awaited_monitor}) {
    visit(slot);
  }
  for (Root* root = thread.handles.roots; root != nullptr; root = root->next()) visit(root->slot());
  for (ContinuationEntry* entry = thread.stack.continuation; entry != nullptr; entry = entry->outer)
    visit(&entry->frozen.chunk);
  for (HeldMonitor& held : thread.stack.held_monitors) visit(&held.object);
  for (CriticalSection& section : thread.handles.critical_sections) visit(&section.array);
  thread.handles.locals.visit(visit);
}

}  // namespace fermata::vm
