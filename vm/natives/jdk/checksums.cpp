// The checksums of java.util.zip, by libdeflate and ISA-L. The JDK has checked the ranges.
//
// read_memory gives the libraries a short piece at a time, or else lets them run in the blocked state.
#include <isa-l/crc.h>
#include <libdeflate.h>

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

// ISA-L names CRC-32C after iSCSI. It only reads the bytes, and like the JDK's method it leaves the
// inversions of the sum to its caller. A Java range is never longer than an int.
uint32_t crc32c(uint32_t sum, const void* start, size_t size) {
  return crc32_iscsi(static_cast<unsigned char*>(const_cast<void*>(start)), static_cast<int>(size), sum);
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

// These replace bytecode, so they need their descriptors.
constexpr Builtin crc32c_methods[] = {
    builtin<of_array<crc32c, true>>("updateBytes(I[BII)I"),
    builtin<of_buffer<crc32c, true>>("updateDirectByteBuffer(IJII)I"),
};

}  // namespace

extern const BuiltinClass crc32_builtins{"java/util/zip/CRC32", crc32_methods};
extern const BuiltinClass adler32_builtins{"java/util/zip/Adler32", adler32_methods};
extern const BuiltinClass crc32c_builtins{"java/util/zip/CRC32C", crc32c_methods};

}  // namespace fermata::vm
