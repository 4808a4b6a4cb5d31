#include "collector/page_toucher.hpp"

#include "references/java_heap.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {

// It looks at no object, so it is not attached, and no stop concerns it.
void PageToucher::run() {
  name_current_thread("GC Pages");
  for (;;) {
    java_heap->touch_pages_ahead();
    thread_.await_news(no_deadline);
  }
}

void PageToucher::wake_if_needed(JavaThread& thread) {
  // Until the system has a thread to give, those that allocate take the faults.
  if (java_heap->wants_pages_ahead()) thread_.wake(thread);
}

}  // namespace fermata::vm
