// BigInteger's multiplication of small numbers by GMP, and SHA-256 by the processor's instructions.
#include <cpuid.h>
#include <gmp.h>
#include <immintrin.h>

#include <algorithm>

#include "jit/routines/routine.hpp"
#include "runtime/allocation/allocation.hpp"

namespace fermata::vm::jit {
namespace {

// BigInteger splits larger numbers before it squares them. GMP takes up to two microseconds for these, which
// is as long as a routine may go without a poll, and needs no memory beyond the stack.
constexpr size_t most_digits = 128, most_limbs = most_digits / 2;

// BigInteger's 32-bit digits begin with the most significant, and limbs with the least.
std::span<const uint64_t> to_limbs(const uint32_t* digits, size_t count, std::span<uint64_t> limbs) {
  size_t used = 0;
  for (; count >= 2; count -= 2) limbs[used++] = uint64_t{digits[count - 2]} << 32 | digits[count - 1];
  if (count == 1) limbs[used++] = digits[0];
  return limbs.first(used);
}

// GMP wants the longer factor first, and has a faster way for squares.
void multiply_limbs(std::span<const mp_limb_t> left, std::span<const mp_limb_t> right, mp_limb_t* product) {
  if (left.size() < right.size()) std::swap(left, right);
  if (std::ranges::equal(left, right)) {
    mpn_sqr(product, left.data(), std::ssize(left));
  } else {
    mpn_mul(product, left.data(), std::ssize(left), right.data(), std::ssize(right));
  }
}

// Gives `target`, or a new array if that is too short.
Answer multiply_digits(JavaThread& thread, Object* left, size_t left_count, Object* right, size_t right_count,
                       Object* target) {
  if (left_count - 1 >= most_digits || right_count - 1 >= most_digits) return declined;
  const auto count = static_cast<int32_t>(left_count + right_count);
  if (!has_range(left, 0, static_cast<int64_t>(left_count)) ||
      !has_range(right, 0, static_cast<int64_t>(right_count)))
    return declined;
  if (!has_range(target, 0, count)) {
    target = try_allocate(thread, left->klass(), left->klass()->array_size(count));
    if (target == nullptr) return declined;
    target->length = count;
  }
  std::array<uint64_t, most_limbs> left_limbs, right_limbs;
  std::array<uint64_t, 2 * most_limbs> product;
  multiply_limbs(to_limbs(left->elements<uint32_t>(), left_count, left_limbs),
                 to_limbs(right->elements<uint32_t>(), right_count, right_limbs), product.data());
  std::reverse_copy(reinterpret_cast<uint32_t*>(product.data()),
                    reinterpret_cast<uint32_t*>(product.data()) + count, target->elements<uint32_t>());
  return answer(target);
}

Answer multiply(JavaThread& thread, const Slot* arguments) {
  return multiply_digits(thread, arguments[0].as<Object*>(), arguments[1].as<uint32_t>(),
                         arguments[2].as<Object*>(), arguments[3].as<uint32_t>(), arguments[4].as<Object*>());
}

Answer square(JavaThread& thread, const Slot* arguments) {
  auto* digits = arguments[0].as<Object*>();
  const auto count = arguments[1].as<uint32_t>();
  return arguments[3].as<uint32_t>() == 2 * count
             ? multiply_digits(thread, digits, count, digits, count, arguments[2].as<Object*>())
             : declined;
}

// FIPS 180-4, section 4.2.2: the first 32 bits of the fractions of the cube roots of the first 64 primes.
constexpr std::array<uint32_t, 64> round_constants = [] {
  std::array<uint32_t, 64> constants{};
  for (uint64_t number = 2, found = 0; found < constants.size(); ++number) {
    uint64_t divisor = 2, root = 0;
    while (number % divisor != 0) ++divisor;
    if (divisor != number) continue;
    for (uint64_t bit = uint64_t{1} << 35; bit != 0; bit >>= 1) {
      const unsigned __int128 guess = root | bit;
      if (guess * guess * guess <= static_cast<unsigned __int128>(number) << 96) root |= bit;
    }
    constants[found++] = static_cast<uint32_t>(root);
  }
  return constants;
}();

// This is not OpenSSL's, because loading libcrypto would add more than a millisecond to every start, for the
// same instructions.
//
// The instructions keep the words a, b, e and f in one register and the rest in another.
[[gnu::target("sha,sse4.1")]] void hash_block(int32_t* state, const char* block) {
  const __m128i first_before = _mm_set_epi32(state[0], state[1], state[4], state[5]),
                second_before = _mm_set_epi32(state[2], state[3], state[6], state[7]);
  const __m128i big_endian = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
  __m128i first = first_before, second = second_before, schedule[16];
#pragma GCC unroll 16
  for (size_t group = 0; group < std::size(schedule); ++group) {
    if (group < 4) {
      schedule[group] =
          _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(block) + group), big_endian);
    } else {
      const __m128i partial = _mm_add_epi32(_mm_sha256msg1_epu32(schedule[group - 4], schedule[group - 3]),
                                            _mm_alignr_epi8(schedule[group - 1], schedule[group - 2], 4));
      schedule[group] = _mm_sha256msg2_epu32(partial, schedule[group - 1]);
    }
    const __m128i words = _mm_add_epi32(
        schedule[group], _mm_loadu_si128(reinterpret_cast<const __m128i*>(round_constants.data()) + group));
    second = _mm_sha256rnds2_epu32(second, first, words);
    first = _mm_sha256rnds2_epu32(first, second, _mm_srli_si128(words, 8));
  }
  std::array<int32_t, 8> sums;
  _mm_storeu_si128(reinterpret_cast<__m128i*>(sums.data()), _mm_add_epi32(first, first_before));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(sums.data()) + 1, _mm_add_epi32(second, second_before));
  for (size_t lane = 0; const int word : {5, 4, 1, 0, 7, 6, 3, 2}) state[word] = sums[lane++];
}

// The caller has checked the offset.
Answer compress_sha256(JavaThread& /*thread*/, const Slot* arguments) {
  static constinit KnownField<Ref> state{"sun/security/provider/SHA2", "state"};
  hash_block(state.get(arguments[0].as<Ref>())->elements<int32_t>(),
             arguments[1].as<Object*>()->elements<char>() + arguments[2].as<int32_t>());
  return done;
}

bool has_sha_instructions() {
  std::array<uint32_t, 4> features{};
  return __get_cpuid_count(7, 0, features.data(), &features[1], &features[2], &features[3]) != 0 &&
         (features[1] & bit_SHA) != 0;
}

constexpr RoutineEntry entries[] = {
    {"java/math/BigInteger", "implMultiplyToLen", "([II[II[I)[I", multiply},
    {"java/math/BigInteger", "implSquareToLen", "([II[II)[I", square},
    {"sun/security/provider/SHA2", "implCompress0", "([BI)V", compress_sha256},
};

}  // namespace

std::span<const RoutineEntry> number_routines() {
  static const size_t count = std::size(entries) - (has_sha_instructions() ? 0 : 1);
  return {entries, count};
}

}  // namespace fermata::vm::jit
