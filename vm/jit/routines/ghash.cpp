// GHASH, the authentication of AES-GCM, by carry-less multiplication.
//
// GHASH numbers its bits against the processor's order. RFC 8452, appendix A, shows that it equals POLYVAL on
// reversed bytes if the key is first multiplied by x. POLYVAL's product of a and b is a * b / x^128, modulo
// x^128 + x^127 + x^126 + x^121 + 1, and needs no reversal of bits.
#include <immintrin.h>

#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

constexpr size_t block_size = 16, blocks_per_piece = 256;
// So many blocks are multiplied by falling powers of the key, and their sum is reduced once.
constexpr size_t group_size = 8;
// The JDK's table begins with the key, and leaves the rest to the VM. The powers are kept there.
constexpr int64_t table_length = 2 * (1 + group_size);
// The terms of the modulus from x^64 to x^127.
constexpr auto middle_terms = static_cast<int64_t>(0xc200'0000'0000'0000);

__m128i load(const void* address) { return _mm_loadu_si128(static_cast<const __m128i*>(address)); }
void store(void* address, __m128i value) { _mm_storeu_si128(static_cast<__m128i*>(address), value); }
__m128i swap_halves(__m128i value) { return _mm_shuffle_epi32(value, 0b01'00'11'10); }

// A sum of products, each from three multiplications of halves as Karatsuba has it.
class Sum {
 public:
  [[gnu::target("avx2,pclmul")]] void add_product(__m128i left, __m128i right) {
    low_ ^= _mm_clmulepi64_si128(left, right, 0x00);
    high_ ^= _mm_clmulepi64_si128(left, right, 0x11);
    mixed_ ^= _mm_clmulepi64_si128(left ^ swap_halves(left), right ^ swap_halves(right), 0x00);
    // Or the compiler makes all products of a group before it adds any, and runs out of registers.
    asm("" : "+x"(low_), "+x"(high_), "+x"(mixed_));
  }

  // Twice adds the multiple of the modulus that clears the lowest 64 bits, and drops those.
  [[gnu::target("avx2,pclmul")]] __m128i reduced() const {
    const __m128i middle = mixed_ ^ low_ ^ high_, terms = _mm_set_epi64x(0, middle_terms);
    __m128i low = low_ ^ _mm_slli_si128(middle, 8);
    low = swap_halves(low) ^ _mm_clmulepi64_si128(low, terms, 0x00);
    low = swap_halves(low) ^ _mm_clmulepi64_si128(low, terms, 0x00);
    return low ^ high_ ^ _mm_srli_si128(middle, 8);
  }

 private:
  __m128i low_{}, mixed_{}, high_{};
};

[[gnu::target("avx2,pclmul")]] __m128i multiply(__m128i left, __m128i right) {
  Sum sum;
  sum.add_product(left, right);
  return sum.reduced();
}

// The key is secret, so this does not branch.
__m128i key_times_x(const int64_t* table) {
  const auto high = static_cast<uint64_t>(table[0]), low = static_cast<uint64_t>(table[1]);
  const __m128i shifted =
      _mm_set_epi64x(static_cast<int64_t>(high << 1 | low >> 63), static_cast<int64_t>(low << 1));
  return shifted ^ (_mm_set_epi64x(middle_terms, 1) & _mm_set1_epi64x(table[0] >> 63));
}

[[gnu::target("avx2,pclmul")]] __m128i block_at(const char* bytes, size_t index) {
  return _mm_shuffle_epi8(load(bytes + index * block_size),
                          _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

// The first to the eighth. The table starts as zeros, and only the key zero has a power that is zero.
[[gnu::target("avx2,pclmul")]] const int64_t* powers_of(__m128i key, int64_t* table) {
  int64_t* powers = table + 2;
  if ((table[table_length - 2] | table[table_length - 1]) != 0) return powers;
  store(powers, key);
  for (size_t exponent = 2; exponent <= group_size; ++exponent) {
    const size_t half = exponent / 2;
    store(powers + 2 * (exponent - 1),
          multiply(load(powers + 2 * (half - 1)), load(powers + 2 * (exponent - half - 1))));
  }
  return powers;
}

// The JDK has the more significant half of the state first.
[[gnu::target("avx2,pclmul"), gnu::flatten]] void hash_blocks(int64_t* state, int64_t* table,
                                                              const char* bytes, size_t count) {
  const __m128i key = key_times_x(table);
  __m128i hash = swap_halves(load(state));
  size_t index = 0;
  if (count >= group_size) {
    const int64_t* powers = powers_of(key, table);
    for (; index + group_size <= count; index += group_size) {
      Sum sum;
      // Only the group's first block waits for the group before, so it comes last.
#pragma GCC unroll 8
      for (size_t power = 0; power < group_size; ++power) {
        const __m128i block = block_at(bytes, index + group_size - 1 - power);
        sum.add_product(power == group_size - 1 ? block ^ hash : block, load(powers + 2 * power));
      }
      hash = sum.reduced();
    }
  }
  for (; index < count; ++index) hash = multiply(hash ^ block_at(bytes, index), key);
  store(state, swap_halves(hash));
}

Answer process_blocks(JavaThread& thread, const Slot* arguments) {
  auto *data = arguments[0].as<Object*>(), *state = arguments[3].as<Object*>(),
       *table = arguments[4].as<Object*>();
  const int64_t first = arguments[1].as<int32_t>(), count = arguments[2].as<int32_t>();
  if (!has_range(data, first, count * int64_t{block_size}) || !has_range(state, 0, 2) ||
      !has_range(table, 0, table_length))
    return declined;
  const auto step = [&](size_t start, size_t size) {
    hash_blocks(state->elements<int64_t>(), table->elements<int64_t>(),
                data->elements<char>() + first + start * block_size, size);
  };
  in_pieces(thread, count, blocks_per_piece, step, data, state, table);
  return done;
}

bool has_carryless_multiplication() { return __builtin_cpu_supports("pclmul"); }

constexpr RoutineEntry entries[] = {
    {"com/sun/crypto/provider/GHASH", "processBlocks", "([BII[J[J)V", process_blocks,
     has_carryless_multiplication},
};

}  // namespace

std::span<const RoutineEntry> ghash_routines() { return entries; }

}  // namespace fermata::vm::jit
