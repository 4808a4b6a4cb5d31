// Copies and fills raw memory, and turns a fault in a truncated mapping into an exception.
#include "natives/raw_memory.hpp"

#include <algorithm>
#include <cstring>

#include "platform/memory_faults.hpp"
#include "runtime/allocation/allocation.hpp"
#include "support/move_memory.hpp"

namespace fermata::vm {
namespace {

constexpr size_t piece_size = 4 * kib;

[[noreturn]] void throw_fault(JavaThread& thread) {
  throw_new(thread, errors::internal, memory_fault_message);
}

bool stays_put(Place place) { return place.base.is_null() || is_immovable(place.base); }

using Work = FunctionRef<void(const char* from, char* to, size_t size)>;

// Memory outside the heap may be a mapped file, whose faults wait for a disk. So it is touched only in the
// native state, and what it exchanges with an array that may move passes through a buffer.
void work_on_piece(JavaThread& thread, Place from, Place to, size_t size, Work work) {
  if (!from.base.is_null() && !to.base.is_null()) return work(from.address(), to.address(), size);
  std::array<char, piece_size> buffer;
  const bool from_heap = !from.base.is_null(), to_heap = !to.base.is_null();
  if (from_heap) move_memory(buffer.data(), from.address(), size);
  const char* source = from_heap ? buffer.data() : from.address();
  char* target = to_heap ? buffer.data() : to.address();
  access_native_memory(thread, [&] { work(source, target, size); });
  if (to_heap) move_memory(to.address(), buffer.data(), size);
}

// Calls `work` on the whole of both ranges, or on pieces in an order that is right if they overlap.
void work_in_bulk(JavaThread& thread, Place from, Place to, size_t size, Work work) {
  if (size > piece_size && stays_put(from) && stays_put(to)) {
    const char* source = from.address();
    char* target = to.address();
    {
      const BlockedScope blocked(thread);
      if (completes_without_fault([&] { work(source, target, size); })) return;
    }
    throw_fault(thread);
  }
  // Ranges that overlap lie in one array, so a move does not change their order.
  const bool backwards = to.address() > from.address();
  for (size_t done = 0; done < size;) {
    if (done != 0) thread.poll();
    const size_t count = std::min(size - done, piece_size);
    const auto start = static_cast<int64_t>(backwards ? size - done - count : done);
    work_on_piece(thread, {from.base, from.offset + start}, {to.base, to.offset + start}, count, work);
    done += count;
  }
}

uint16_t swapped(uint16_t value) { return __builtin_bswap16(value); }
uint32_t swapped(uint32_t value) { return __builtin_bswap32(value); }
uint64_t swapped(uint64_t value) { return __builtin_bswap64(value); }

template <typename Element>
void copy_swapped(const char* from, char* to, size_t size) {
  for (size_t done = 0; done < size; done += sizeof(Element)) {
    const size_t start = to > from ? size - done - sizeof(Element) : done;
    Element element;
    std::memcpy(&element, from + start, sizeof element);
    element = swapped(element);
    std::memcpy(to + start, &element, sizeof element);
  }
}

}  // namespace

void access_native_memory(JavaThread& thread, FunctionRef<void()> access) {
  {
    const NativeScope no_stop_waits(thread);
    if (completes_without_fault(access)) return;
  }
  throw_fault(thread);
}

void read_memory(JavaThread& thread, Place from, size_t size, FunctionRef<void(const char*, size_t)> read) {
  work_in_bulk(thread, from, from, size,
               [&](const char* source, char*, size_t count) { read(source, count); });
}

void fill_memory(JavaThread& thread, Place to, size_t size, uint8_t value) {
  work_in_bulk(thread, to, to, size,
               [&](const char*, char* target, size_t count) { std::memset(target, value, count); });
}

void copy_memory(JavaThread& thread, Place from, Place to, size_t size, size_t swapped_size) {
  work_in_bulk(thread, from, to, size, [&](const char* source, char* target, size_t count) {
    switch (swapped_size) {
      case 2: copy_swapped<uint16_t>(source, target, count); break;
      case 4: copy_swapped<uint32_t>(source, target, count); break;
      case 8: copy_swapped<uint64_t>(source, target, count); break;
      default: move_memory(target, source, count);
    }
  });
}

}  // namespace fermata::vm
