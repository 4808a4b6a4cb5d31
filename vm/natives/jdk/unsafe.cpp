// jdk.internal.misc.Unsafe: layout, native memory, classes and parking.
// The JDK has checked sizes, and that the base of a bulk operation is null or a primitive array.
#include <malloc.h>

#include <algorithm>
#include <cstdlib>

#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/raw_memory.hpp"
#include "natives/reflection.hpp"
#include "options/options.hpp"
#include "platform/allocated_pages.hpp"
#include "platform/system.hpp"
#include "runtime/linking/initialization.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

const Field* field_of(JavaThread& thread, Handle reflected, bool is_static) {
  const Field* field = field_of_reflected(reflected);
  if (field->is_static() != is_static) throw_new(thread, errors::illegal_argument);
  return field;
}

template <bool is_static>
int64_t field_offset(JavaThread& thread, Unused, Handle field) {
  return field_of(thread, field, is_static)->offset;
}

Class* static_field_base(JavaThread& thread, Unused, Handle field) {
  return field_of(thread, field, true)->holder;
}

int64_t field_offset_by_name(JavaThread& thread, Unused, Class& klass, Handle java_name) {
  const std::string name = text_or_empty(java_name);
  for (const Field& field : klass.fields) {
    if (field.info != nullptr && field.name == name) return field.offset;
    thread.poll();
  }
  throw_new(thread, errors::internal);
}

int32_t array_index_scale(JavaThread& thread, Unused, Class& klass) {
  if (!klass.is_array()) throw_new(thread, errors::illegal_argument, "not an array class");
  return 1 << klass.element_shift;
}

int32_t array_base_offset(JavaThread& thread, Unused, Class& klass) {
  array_index_scale(thread, {}, klass);
  return Object::elements_offset;
}

bool should_be_initialized(JavaThread&, Unused, Class& klass) {
  return klass.file != nullptr && !klass.is_initialized();
}

void ensure_initialized(JavaThread& thread, Unused, Class& klass) {
  if (should_be_initialized(thread, {}, klass)) initialize_class(thread, &klass);
}

Ref allocate(JavaThread& thread, Unused, Class& klass) { return allocate_instance(thread, &klass); }

void throw_exception(JavaThread& thread, Unused, Handle throwable) {
  require_non_null(thread, throwable);
  throw_object(thread, throwable);
}

void forget_pages_of(int64_t block) {
  allocated_pages.remove(block, malloc_usable_size(reinterpret_cast<void*>(block)));
}

// `change` is 1 or -1.
void track_block(int64_t block, int64_t change) {
  if (!options.tracks_native_memory || block == 0) return;
  unsafe_blocks.count += change;
  unsafe_blocks.bytes += change * static_cast<int64_t>(malloc_usable_size(reinterpret_cast<void*>(block)));
}

// The allocator may copy or unmap any amount of memory.
int64_t reallocate_memory(JavaThread& thread, Unused, int64_t address, int64_t size) {
  const BlockedScope blocked(thread);
  forget_pages_of(address);
  track_block(address, -1);
  const auto block = reinterpret_cast<int64_t>(std::realloc(reinterpret_cast<void*>(address), size));
  track_block(block != 0 ? block : address, 1);
  if (block != 0) allocated_pages.add(block, size);
  return block;
}

int64_t allocate_memory(JavaThread& thread, Unused, int64_t size) {
  return reallocate_memory(thread, {}, 0, size);
}

// While the kernel unmaps a large block, which takes 10 ms for 256 MiB, no other thread can map memory or
// take some page faults. So its pages go back a few at a time first.
void release_in_steps(void* block) {
  constexpr size_t step = mib, large = 32 * mib;  // The C library maps such a block by itself.
  const size_t size = malloc_usable_size(block);
  if (size < large) return;
  const auto start = reinterpret_cast<uintptr_t>(block);
  for (uintptr_t next = align_up(start, step); next + step <= start + size; next += step)
    release_pages(reinterpret_cast<char*>(next), step);
}

void free_memory(JavaThread& thread, Unused, int64_t address) {
  const BlockedScope blocked(thread);
  forget_pages_of(address);
  track_block(address, -1);
  release_in_steps(reinterpret_cast<void*>(address));
  std::free(reinterpret_cast<void*>(address));
}

void fill(JavaThread& thread, Unused, Handle base, int64_t offset, int64_t size, int8_t value) {
  fill_memory(thread, {base, offset}, size, value);
}

void copy_swapped(JavaThread& thread, Unused, Handle from, int64_t from_offset, Handle to, int64_t to_offset,
                  int64_t size, int64_t element_size) {
  copy_memory(thread, {from, from_offset}, {to, to_offset}, size, element_size);
}

void copy(JavaThread& thread, Unused, Handle from, int64_t from_offset, Handle to, int64_t to_offset,
          int64_t size) {
  copy_memory(thread, {from, from_offset}, {to, to_offset}, size);
}

void park(JavaThread& thread, Unused, bool is_absolute, int64_t time) {
  park_thread(thread, is_absolute, time);
}

void unpark(JavaThread& thread, Unused, Handle target) { unpark_thread(thread, target); }

int32_t get_load_average(JavaThread& thread, Unused, Handle array, int32_t wanted) {
  double samples[3];
  int32_t count = 0;
  {
    const BlockedScope blocked(thread);
    count = getloadavg(samples, wanted);
  }
  std::copy_n(samples, std::max(count, 0), array->elements<double>());
  return count;
}

// The natives that write back cache lines are absent: the JDK calls them only if the VM gave a flush size.
constexpr Builtin unsafe_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<field_offset<false>>("objectFieldOffset0"),
    builtin<field_offset<true>>("staticFieldOffset0"),
    builtin<field_offset_by_name>("objectFieldOffset1"),
    builtin<static_field_base>("staticFieldBase0"),
    builtin<array_base_offset>("arrayBaseOffset0"),
    builtin<array_index_scale>("arrayIndexScale0"),
    builtin<should_be_initialized>("shouldBeInitialized0"),
    builtin<ensure_initialized>("ensureClassInitialized0"),
    builtin<allocate>("allocateInstance"),
    builtin<throw_exception>("throwException"),
    builtin<allocate_memory>("allocateMemory0"),
    builtin<reallocate_memory>("reallocateMemory0"),
    builtin<free_memory>("freeMemory0"),
    builtin<fill>("setMemory0"),
    builtin<copy>("copyMemory0"),
    builtin<copy_swapped>("copySwapMemory0"),
    builtin<park>("park"),
    builtin<unpark>("unpark"),
    builtin<get_load_average>("getLoadAverage0"),
};

}  // namespace

extern const BuiltinClass unsafe_builtins{"jdk/internal/misc/Unsafe", unsafe_methods};

}  // namespace fermata::vm
