#include "collector/page_toucher.hpp"

#include "platform/internal_thread.hpp"
#include "references/java_heap.hpp"
#include "threads/states.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {

// It looks at no object, so it is not attached, and no stop concerns it.
void PageToucher::run() {
  name_current_thread("GC Pages");
  for (;;) {
    java_heap->touch_pages_ahead();
    news_.await(no_deadline);
  }
}

void PageToucher::wake_if_needed(JavaThread& thread) {
  if (!java_heap->wants_pages_ahead()) return;
  const BlockedScope blocked(thread);
  if (is_started_.exchange(true)) return news_.grant();
  // Until the system has a thread to give, those that allocate take the faults.
  if (!start_internal_thread([this] { run(); })) is_started_ = false;
}

}  // namespace fermata::vm
