// JNI's critical sections on arrays, which do not hold up a stop.
//
// A section on a large array, which never moves, uses it in place. One on a small array works on a copy, and
// makes that look as much like the array itself as it can.
#include <cstdlib>
#include <cstring>

#include "natives/java_values.hpp"
#include "natives/jni/array_pieces.hpp"
#include "natives/jni/entry.hpp"

namespace fermata::vm::jni {
namespace {

// A thread's sections on one array share this, so that they see each other's writes.
struct CriticalSection {
  Object** array;  // A global reference, because C code may delete its own.
  char* elements;
  char* original;  // What the copy held when it last matched the array. Null if `elements` is no copy.
  size_t depth;
};

thread_local std::vector<CriticalSection> critical_sections;

template <typename T>
void store_changed(char* array, const char* copy, const char* original, size_t size) {
  T unchanged;  // Choosing where to store is much faster than a branch that the data decide.
  for (size_t at = 0; at < size; at += sizeof(T)) {
    T now, before;
    std::memcpy(&now, copy + at, sizeof now);
    std::memcpy(&before, original + at, sizeof before);
    *(now != before ? reinterpret_cast<volatile T*>(array + at) : &unchanged) = now;
  }
}

// Stores only the elements that C code changed, because other threads may have written the others.
void write_back(JavaThread& thread, const CriticalSection& section) {
  constexpr size_t compared_between_polls = 2 * kib;
  constexpr std::array by_shift{store_changed<uint8_t>, store_changed<uint16_t>, store_changed<uint32_t>,
                                store_changed<uint64_t>};
  const Handle array(section.array);
  const auto store = by_shift[array->klass()->element_shift];
  in_pieces(thread, array, 0, content_size(array), compared_between_polls,
            [&](char* elements, size_t done, size_t size) {
              const char *copy = section.elements + done, *original = section.original + done;
              if (std::memcmp(copy, original, size) != 0) store(elements, copy, original, size);
            });
}

void refresh(JavaThread& thread, const CriticalSection& section) {
  const Handle array(section.array);
  in_pieces(thread, array, 0, content_size(array), bulk_chunk_size / 2,
            [&](char* elements, size_t done, size_t size) {
              std::memcpy(section.original + done, elements, size);
              std::memcpy(section.elements + done, section.original + done, size);
            });
}

auto find_section(jarray array) {
  return std::ranges::find(critical_sections, object_of(array).get(),
                           [](const CriticalSection& section) { return *section.array; });
}

void* enter_critical(JavaThread& thread, jarray array, jboolean* is_copy) {
  require_non_null(thread, handle_of(array));
  // Writes always reach the array, whatever the mode of the release, and that is what callers ask about.
  if (is_copy != nullptr) *is_copy = JNI_FALSE;
  auto section = find_section(array);
  if (section == critical_sections.end()) {
    char *elements = object_of(array)->elements<char>(), *original = nullptr;
    if (!is_immovable(object_of(array))) {
      const size_t size = content_size(object_of(array));
      elements = static_cast<char*>(allocate_buffer(thread, 2 * size));
      original = elements + size;
    }
    section = critical_sections.insert(
        section, {strong_global_references.add(object_of(array)), elements, original, 0});
  } else if (section->original != nullptr) {
    write_back(thread, *section);
  }
  if (section->original != nullptr) refresh(thread, *section);
  ++section->depth;
  return section->elements;
}

// As on HotSpot, every mode ends the section and none discards its writes.
void leave_critical(JavaThread& thread, jarray array, void* elements, jint) {
  const auto section = array != nullptr
                           ? find_section(array)
                           : std::ranges::find(critical_sections, elements, &CriticalSection::elements);
  if (section == critical_sections.end()) return;
  const bool is_copy = section->original != nullptr;
  if (is_copy) write_back(thread, *section);
  if (--section->depth != 0) {
    if (is_copy) refresh(thread, *section);
    return;
  }
  if (is_copy) std::free(section->elements);
  strong_global_references.remove(section->array);
  critical_sections.erase(section);
}

}  // namespace

void add_critical_section_functions(JNINativeInterface_& table) {
  table.GetPrimitiveArrayCritical = entry<enter_critical>;
  table.ReleasePrimitiveArrayCritical = entry<leave_critical>;
}

}  // namespace fermata::vm::jni
