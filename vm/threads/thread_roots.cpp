#include "threads/thread_roots.hpp"

namespace fermata::vm {

void visit_thread_roots(JavaThread& thread, RootVisitor visit) {
  for (Object** slot : {&thread.object, &thread.exceptions.pending, &thread.exceptions.asynchronous,
                        &thread.waits.contended_monitor, &thread.waits.awaited_monitor}) {
    visit(slot);
  }
  for (Root* root = thread.handles.roots; root != nullptr; root = root->next()) visit(root->slot());
  for (HeldMonitor& held : thread.stack.held_monitors) visit(&held.object);
  for (CriticalSection& section : thread.handles.critical_sections) visit(&section.array);
  thread.handles.locals.visit(visit);
}

}  // namespace fermata::vm
