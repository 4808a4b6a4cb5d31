// Unsafe.copyMemory and setMemory, and so the bulk operations of direct buffers.
//
// Memory outside the heap may be a mapped file, whose page faults wait for a disk. No stop may wait with
// them, so they are taken in the native state. An array that may move cannot be used there. So that state
// only touches each page, and the copy follows when the pages are present.
#include "jit/callbacks/byte_runs.hpp"
#include "jit/routines/routine.hpp"
#include "platform/memory_faults.hpp"
#include "runtime/exceptions/exceptions.hpp"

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
[[gnu::noinline]] Answer exchange(JavaThread& thread, Object* array, size_t offset, Slot address,
                                  size_t size) {
  Root root(thread, array);
  if (try_exchange<is_outward>(thread, root.slot(), offset, reinterpret_cast<char*>(address.bits), size))
      [[likely]]
    return done;
  if (thread.carrier.is_in_native) leave_native(thread);
  return report_fault(thread);
}

// Both ranges lie in the heap, or neither does.
[[gnu::noinline]] Answer copy_within_kind(JavaThread& thread, Object* from, size_t from_offset, Object* to,
                                          size_t to_offset, size_t size) {
  if (from == nullptr) {
    return in_native_state(thread, [&] {
      std::memmove(reinterpret_cast<char*>(to_offset), reinterpret_cast<char*>(from_offset), size);
    });
  }
  std::memmove(to->address<char>(to_offset), from->address<char>(from_offset), size);
  return done;
}

// The first argument is the Unsafe, and each long takes two slots.
Answer copy_memory(JavaThread& thread, const Slot* arguments) {
  auto *from = arguments[1].as<Object*>(), *to = arguments[4].as<Object*>();
  const Slot from_offset = arguments[2], to_offset = arguments[5];
  const size_t size = arguments[7].bits;
  if (size == 0 || size > bulk_chunk_size) return declined;
  if ((from == nullptr) == (to == nullptr))
    return copy_within_kind(thread, from, from_offset.bits, to, to_offset.bits, size);
  return from == nullptr ? exchange<false>(thread, to, to_offset.bits, from_offset, size)
                         : exchange<true>(thread, from, from_offset.bits, to_offset, size);
}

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
    {unsafe, "copyMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJ)V", copy_memory},
    {unsafe, "setMemory0", "(Ljava/lang/Object;JJB)V", set_memory},
};

}  // namespace

std::span<const RoutineEntry> memory_routines() { return entries; }

}  // namespace fermata::vm::jit
