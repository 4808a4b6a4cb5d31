// The specification says that the mode of a release has no effect when the elements are no copy. So some C
// code ends a section with JNI_COMMIT, while other code goes on writing and releases again. To serve both, a
// committed section lasts until it is released again or its native method returns.
#include "natives/jni/critical_sections.hpp"

#include <algorithm>
#include <ranges>

#include "natives/jni/entry.hpp"

namespace fermata::vm::jni {
namespace {

// Beyond this many the oldest ends, because a native method may never return.
constexpr ptrdiff_t most_committed_sections = 64;

void* enter_critical(JavaThread& thread, jarray array, jboolean* is_copy) {
  require_non_null(thread, handle_of(array));
  if (is_copy != nullptr) *is_copy = JNI_FALSE;
  thread.handles.critical_sections.push_back({object_of(array)});
  return object_of(array)->elements<char>();
}

void commit(JavaThread& thread, CriticalSection& section) {
  section.is_committed = true;
  section.committed_in = thread.stack.top_frame;
  std::vector<CriticalSection>& sections = thread.handles.critical_sections;
  if (std::ranges::count(sections, true, &CriticalSection::is_committed) > most_committed_sections)
    sections.erase(std::ranges::find(sections, true, &CriticalSection::is_committed));
}

// HotSpot reads neither argument, so C code gets away with a null array or a pointer that it has advanced.
void leave_critical(JavaThread& thread, jarray array, void* elements, jint mode) {
  const Object* wanted = object_of(array);
  std::vector<CriticalSection>& sections = thread.handles.critical_sections;
  // Of nested sections on one array a committed one stays longest, since it may or may not be in use.
  for (const bool is_committed : {false, true}) {
    const auto found =
        std::ranges::find_if(std::views::reverse(sections), [&](const CriticalSection& section) {
          return section.is_committed == is_committed &&
                 (section.array == wanted || section.array->elements<char>() == elements);
        });
    if (found == sections.rend()) continue;
    if (mode == JNI_COMMIT) return commit(thread, *found);
    sections.erase(std::prev(found.base()));
    return;
  }
}

}  // namespace

void end_committed_sections(JavaThread& thread) {
  std::erase_if(thread.handles.critical_sections, [&](const CriticalSection& section) {
    return section.is_committed && section.committed_in == thread.stack.top_frame;
  });
}

void add_critical_section_functions(JNINativeInterface_& table) {
  table.GetPrimitiveArrayCritical = entry<enter_critical>;
  table.ReleasePrimitiveArrayCritical = entry<leave_critical>;
}

}  // namespace fermata::vm::jni
