// The checksums of java.util.zip over short ranges of arrays, where a call of the built-in method would cost
// more than the work. That handles long ranges, and memory outside the heap, with the same libraries.
#include <immintrin.h>
#include <isa-l/crc.h>
#include <libdeflate.h>

#include <cstring>

#include "jit/routines/leaves.hpp"

namespace fermata::vm::jit {
namespace {

constexpr int64_t longest_range = 8 * kib;

// The remainder of each byte, for CRC-32's polynomial with its bits reversed.
constexpr auto remainders = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0xedb8'8320;
  }
  return table;
}();

Answer crc32_of_byte(JavaThread* /*thread*/, uint32_t sum, uint32_t byte) {
  return answer(~(~sum >> 8 ^ remainders[(~sum ^ byte) & UINT8_MAX]));
}

uint32_t crc32(uint32_t sum, const void* start, size_t size) {
  return crc32_gzip_refl(sum, static_cast<const unsigned char*>(start), size);
}

// ISA-L's three streams pay only for a longer range. It only reads the bytes.
[[gnu::target("sse4.2")]] uint32_t crc32c(uint32_t sum, const void* start, size_t size) {
  constexpr size_t longest_single_stream = 256;
  const auto* bytes = static_cast<const unsigned char*>(start);
  if (size > longest_single_stream)
    return crc32_iscsi(const_cast<unsigned char*>(bytes), static_cast<int>(size), sum);
  uint64_t wide_sum = sum;
  for (uint64_t word = 0; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    std::memcpy(&word, bytes, sizeof word);
    wide_sum = _mm_crc32_u64(wide_sum, word);
  }
  for (sum = wide_sum; size > 0; --size) sum = _mm_crc32_u8(sum, *bytes++);
  return sum;
}

// CRC32C gives the end where the others give the length.
template <uint32_t (*update)(uint32_t, const void*, size_t), bool takes_end = false>
Answer of_array(JavaThread* /*thread*/, uint32_t sum, Object* array, int32_t first, int32_t length_or_end) {
  const int64_t size = int64_t{length_or_end} - (takes_end ? first : 0);
  if (size > longest_range || !has_range(array, first, size)) return declined;
  return answer(update(sum, array->elements<char>() + first, size));
}

constexpr RoutineEntry entries[] = {
    {"java/util/zip/CRC32", "update", "(II)I", with_leaf<crc32_of_byte>()},
    {"java/util/zip/CRC32", "updateBytes0", "(I[BII)I", with_leaf<of_array<crc32>>()},
    {"java/util/zip/CRC32C", "updateBytes", "(I[BII)I", with_leaf<of_array<crc32c, true>>()},
    {"java/util/zip/Adler32", "updateBytes", "(I[BII)I", with_leaf<of_array<libdeflate_adler32>>()},
};

}  // namespace

std::span<const RoutineEntry> checksum_routines() { return entries; }

}  // namespace fermata::vm::jit
