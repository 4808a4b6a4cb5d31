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

constexpr size_t block_size = 16;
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

__m128i reversal_of_bytes() { return _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15); }

[[gnu::target("avx2,pclmul")]] __m128i block_at(const char* bytes, size_t index) {
  return _mm_shuffle_epi8(load(bytes + index * block_size), reversal_of_bytes());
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

// Four sums at once, one in each lane. With three operands to an instruction, Karatsuba saves nothing.
class WideSum {
 public:
  [[gnu::target("avx512bw,vpclmulqdq")]] WideSum() : low_(), middle_(), high_() {}

  [[gnu::target("avx512bw,vpclmulqdq")]] void add_products(__m512i left, __m512i right) {
    low_ ^= _mm512_clmulepi64_epi128(left, right, 0x00);
    high_ ^= _mm512_clmulepi64_epi128(left, right, 0x11);
    middle_ ^= _mm512_clmulepi64_epi128(left, right, 0x01) ^ _mm512_clmulepi64_epi128(left, right, 0x10);
  }

  // As Sum::reduced, which here drops 64 bits of the low part into the middle one, and then of that.
  [[gnu::target("avx512bw,vpclmulqdq")]] __m512i reduced() const {
    return high_ ^ folded(middle_ ^ folded(low_));
  }

 private:
  [[gnu::target("avx512bw,vpclmulqdq")]] static __m512i folded(__m512i value) {
    return __builtin_shufflevector(value, value, 1, 0, 3, 2, 5, 4, 7, 6) ^
           _mm512_clmulepi64_epi128(value, _mm512_set1_epi64(middle_terms), 0x00);
  }

  __m512i low_, middle_, high_;
};

constexpr size_t lanes = sizeof(__m512i) / block_size, wide_registers = 8,
                 wide_group_size = lanes * wide_registers;

bool has_wide_multiplication() { return uses_avx512() && __builtin_cpu_supports("vpclmulqdq"); }

[[gnu::target("avx512bw")]] __m512i in_each_lane(__m128i value) {
  return __builtin_shufflevector(value, value, 0, 1, 0, 1, 0, 1, 0, 1);
}

[[gnu::target("avx512bw,vpclmulqdq"), gnu::flatten]] __m128i hash_wide_groups(__m128i hash,
                                                                              const int64_t* powers,
                                                                              const char* bytes,
                                                                              size_t groups) {
  // Falling, from that for a group's first block. The table has room for only the last two registers' worth.
  __m512i factors[wide_registers];
  const __m512i eighth_power = in_each_lane(load(powers + 2 * (group_size - 1)));
  for (size_t step = 0; step < wide_registers; ++step) {
    __m512i& factor = factors[wide_registers - 1 - step];
    if (step < group_size / lanes) {
      const __m512i rising = _mm512_loadu_si512(powers + 2 * lanes * step);
      factor = __builtin_shufflevector(rising, rising, 6, 7, 4, 5, 2, 3, 0, 1);
    } else {
      WideSum product;
      product.add_products((&factor)[group_size / lanes], eighth_power);
      factor = product.reduced();
    }
  }
  for (; groups > 0; --groups, bytes += wide_group_size * block_size) {
    WideSum sum;
#pragma GCC unroll 8
    for (size_t index = wide_registers; index-- > 0;) {
      __m512i blocks = _mm512_shuffle_epi8(_mm512_loadu_si512(bytes + index * sizeof blocks),
                                           in_each_lane(reversal_of_bytes()));
      if (index == 0) blocks ^= __builtin_shufflevector(hash, __m128i{}, 0, 1, 2, 2, 2, 2, 2, 2);
      sum.add_products(blocks, factors[index]);
    }
    const __m512i four = sum.reduced();
    const __m256i two =
        __builtin_shufflevector(four, four, 0, 1, 2, 3) ^ __builtin_shufflevector(four, four, 4, 5, 6, 7);
    hash = __builtin_shufflevector(two, two, 0, 1) ^ __builtin_shufflevector(two, two, 2, 3);
  }
  return hash;
}

// The JDK has the more significant half of the state first.
[[gnu::target("avx2,pclmul"), gnu::flatten]] void hash_blocks(int64_t* state, int64_t* table,
                                                              const char* bytes, size_t count) {
  const __m128i key = key_times_x(table);
  __m128i hash = swap_halves(load(state));
  size_t index = 0;
  if (count >= group_size) {
    const int64_t* powers = powers_of(key, table);
    // A single group would not pay for its factors.
    if (const size_t groups = count / wide_group_size; groups > 1 && has_wide_multiplication()) {
      hash = hash_wide_groups(hash, powers, bytes, groups);
      index = groups * wide_group_size;
    }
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
  const size_t blocks_per_piece = has_wide_multiplication() ? 1024 : 256;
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
