// Unsafe.copyMemory and setMemory, and so the bulk operations of direct buffers.
//
// Memory outside the heap may be a mapped file, whose page faults wait for a disk. No stop may wait with
// them, so they are taken in the native state. An array that may move cannot be used there. So that state
// only touches each page, and the copy follows when the pages are present. A short copy needs none of
// this if its pages are known to be of no file.
#include "jit/callbacks/byte_runs.hpp"
#include "jit/routines/leaves.hpp"
#include "platform/allocated_pages.hpp"
#include "platform/memory_faults.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "support/move_memory.hpp"

namespace fermata::vm::jit {
namespace {

// The page of a file faults again at its first write. Each byte here is about to be overwritten, so storing
// its own value loses nobody's update.
template <bool writes>
void touch_pages(char* start, size_t size) {
  constexpr size_t page_size = 4 * kib;
  const auto touch = [](volatile char* place) {
    const char value = *place;
    if (writes) *place = value;
  };
  for (size_t offset = page_size; offset < size; offset += page_size) touch(start + offset);
  touch(start);
  touch(start + size - 1);
}

[[gnu::noinline, gnu::cold]] Answer report_fault(JavaThread& thread) {
  try {
    throw_new(thread, errors::internal, memory_fault_message);
  } catch (const JavaException&) {
    return threw;
  }
}

Answer in_native_state(JavaThread& thread, FunctionRef<void()> access) {
  enter_native(thread);
  const bool has_completed = completes_without_fault(access);
  leave_native(thread);
  return has_completed ? done : report_fault(thread);
}

// False at a fault, in whichever state that has come. `array` is a root.
template <bool is_outward>
[[gnu::target("avx2"), gnu::flatten, gnu::noinline]] bool try_exchange(JavaThread& thread,
                                                                       Object* const* array, size_t offset,
                                                                       char* outside, size_t size) {
  FaultRecovery recovery;
  if (__builtin_setjmp(recovery.words) != 0) return false;
  recovery.begin();
  enter_native(thread);
  touch_pages<is_outward>(outside, size);
  leave_native(thread);
  char* inside = (*array)->address<char>(offset);
  is_outward ? move_bytes(outside, inside, size) : move_bytes(inside, outside, size);
  FaultRecovery::end();
  return true;
}

template <bool is_outward>
[[gnu::noinline]] Answer exchange(JavaThread& thread, Object* array, size_t offset, char* outside,
                                  size_t size) {
  Root root(thread, array);
  if (try_exchange<is_outward>(thread, root.slot(), offset, outside, size)) [[likely]]
    return done;
  if (thread.carrier.is_in_native) leave_native(thread);
  return report_fault(thread);
}

bool needs_no_care(const Object* base, size_t offset, size_t size) {
  return base != nullptr || allocated_pages.cover(offset, size);
}

char* address_in(Object* base, size_t offset) {
  return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(base) + offset);
}

Answer copy_memory(JavaThread* thread, Object* /*unsafe*/, Object* from, int64_t from_offset, Object* to,
                   int64_t to_offset, int64_t size) {
  if (size == 0 || static_cast<size_t>(size) > bulk_chunk_size) return declined;
  char *source = address_in(from, from_offset), *target = address_in(to, to_offset);
  if (needs_no_care(from, from_offset, size) && needs_no_care(to, to_offset, size)) {
    move_bytes(target, source, size);
    return done;
  }
  if (thread == nullptr) return declined;
  if (from != nullptr) return exchange<true>(*thread, from, from_offset, target, size);
  if (to != nullptr) return exchange<false>(*thread, to, to_offset, source, size);
  return in_native_state(*thread, [&] { move_memory(target, source, size); });
}

// The first argument is the Unsafe, and each long takes two slots.
Answer set_memory(JavaThread& thread, const Slot* arguments) {
  auto* array = arguments[1].as<Object*>();
  const size_t offset = arguments[2].bits, size = arguments[4].bits;
  const auto value = arguments[6].as<uint8_t>();
  if (size > bulk_chunk_size) return declined;
  if (array == nullptr)
    return in_native_state(thread, [&] { std::memset(reinterpret_cast<char*>(offset), value, size); });
  std::memset(array->address<char>(offset), value, size);
  return done;
}

constexpr std::string_view unsafe = "jdk/internal/misc/Unsafe";

constexpr RoutineEntry entries[] = {
    {unsafe, "copyMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJ)V",
     with_leaf<copy_memory>(writes_anything)},
    {unsafe, "setMemory0", "(Ljava/lang/Object;JJB)V", set_memory},
};

}  // namespace

std::span<const RoutineEntry> memory_routines() { return entries; }

}  // namespace fermata::vm::jit
