// The checksums of java.util.zip. The JDK has checked the ranges.
#include <libdeflate.h>

#include <cstring>

#include "natives/builtin.hpp"
#include "natives/raw_memory.hpp"

namespace fermata::vm {
namespace {

using Checksum = uint32_t (*)(uint32_t, const void*, size_t);

template <Checksum update>
int32_t of_memory(JavaThread& thread, uint32_t sum, Place start, size_t size) {
  read_memory(thread, start, size, [&](const char* bytes, size_t count) { sum = update(sum, bytes, count); });
  return static_cast<int32_t>(sum);
}

template <Checksum update>
int32_t of_byte(JavaThread&, int32_t sum, int32_t value) {
  const auto byte = static_cast<uint8_t>(value);
  return static_cast<int32_t>(update(sum, &byte, 1));
}

// CRC32C gives the end where the others give the length.
template <Checksum update, bool takes_end = false>
int32_t of_array(JavaThread& thread, int32_t sum, Handle array, int32_t first, int32_t limit) {
  return of_memory<update>(thread, sum, {array, int64_t{Object::elements_offset} + first},
                           takes_end ? limit - first : limit);
}

template <Checksum update, bool takes_end = false>
int32_t of_buffer(JavaThread& thread, int32_t sum, int64_t address, int32_t first, int32_t limit) {
  return of_memory<update>(thread, sum, {{}, address + first}, takes_end ? limit - first : limit);
}

[[gnu::target("sse4.2")]] uint32_t castagnoli(uint32_t sum, const void* start, size_t size) {
  const auto* next = static_cast<const uint8_t*>(start);
  for (uint64_t word = 0; size >= sizeof word; size -= sizeof word, next += sizeof word) {
    std::memcpy(&word, next, sizeof word);
    sum = __builtin_ia32_crc32di(sum, word);
  }
  for (; size > 0; --size) sum = __builtin_ia32_crc32qi(sum, *next++);
  return sum;
}

constexpr Builtin crc32_methods[] = {
    builtin<of_byte<libdeflate_crc32>>("update"),
    builtin<of_array<libdeflate_crc32>>("updateBytes0"),
    builtin<of_buffer<libdeflate_crc32>>("updateByteBuffer0"),
};

constexpr Builtin adler32_methods[] = {
    builtin<of_byte<libdeflate_adler32>>("update"),
    builtin<of_array<libdeflate_adler32>>("updateBytes"),
    builtin<of_buffer<libdeflate_adler32>>("updateByteBuffer"),
};

// These replace bytecode, which a processor without the instruction keeps.
constexpr Builtin crc32c_methods[] = {
    builtin<of_array<castagnoli, true>>("updateBytes(I[BII)I"),
    builtin<of_buffer<castagnoli, true>>("updateDirectByteBuffer(IJII)I"),
};

}  // namespace

extern const BuiltinClass crc32_builtins{"java/util/zip/CRC32", crc32_methods};
extern const BuiltinClass adler32_builtins{"java/util/zip/Adler32", adler32_methods};
extern const BuiltinClass crc32c_builtins{
    "java/util/zip/CRC32C",
    std::span(crc32c_methods).first(__builtin_cpu_supports("sse4.2") ? std::size(crc32c_methods) : 0)};

}  // namespace fermata::vm
