// The inner loops of BigInteger, mostly by GMP.
//
// BigInteger's 32-bit digits begin with the most significant, and GMP's 64-bit limbs with the least. So the
// numbers are copied to the stack, where no collection can move them either.
#include <gmp.h>

#include <algorithm>
#include <cstring>

#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

// BigInteger splits larger numbers before it squares them. GMP takes up to two microseconds for these, which
// is as long as a routine may go without a poll, and needs no memory beyond the stack.
constexpr size_t most_digits = 128, most_limbs = most_digits / 2;
// For work that is linear in the length.
constexpr size_t digits_per_piece = 2048;

uint64_t load_limb(const uint32_t* digits) {
  uint64_t pair = 0;
  std::memcpy(&pair, digits, sizeof pair);
  return std::rotl(pair, 32);
}

void store_limb(uint32_t* digits, uint64_t limb) {
  const uint64_t pair = std::rotl(limb, 32);
  std::memcpy(digits, &pair, sizeof pair);
}

std::span<const uint64_t> to_limbs(const uint32_t* digits, size_t count, std::span<uint64_t> limbs) {
  size_t used = 0;
  for (; count >= 2; count -= 2) limbs[used++] = load_limb(digits + count - 2);
  if (count == 1) limbs[used++] = digits[0];
  return limbs.first(used);
}

void to_digits(const uint64_t* limbs, uint32_t* digits, size_t count) {
  for (; count >= 2; count -= 2) store_limb(digits + count - 2, *limbs++);
  if (count == 1) digits[0] = static_cast<uint32_t>(*limbs);
}

// GMP wants the longer factor first, and has a faster way for squares.
void multiply_limbs(std::span<const mp_limb_t> left, std::span<const mp_limb_t> right, mp_limb_t* product) {
  if (left.size() < right.size()) std::swap(left, right);
  if (left.data() == right.data()) {
    mpn_sqr(product, left.data(), std::ssize(left));
  } else {
    mpn_mul(product, left.data(), std::ssize(left), right.data(), std::ssize(right));
  }
}

// Gives `target`, or a new array if that is too short. BigInteger does not split a long factor if the other
// is short, so that one is taken in pieces, from its least significant end.
Answer multiply_digits(JavaThread& thread, Object* left, int64_t left_count, Object* right,
                       int64_t right_count, Object* target) {
  if (left_count < right_count) {
    std::swap(left, right);
    std::swap(left_count, right_count);
  }
  const int64_t count = left_count + right_count;
  if (right_count <= 0 || right_count > int64_t{most_digits} || count > INT32_MAX ||
      !has_range(left, 0, left_count) || !has_range(right, 0, right_count) || target == left)
    return declined;
  if (!has_range(target, 0, count))
    target = try_new_array(thread, left->klass(), static_cast<int32_t>(count));
  if (target == nullptr) return declined;

  std::array<uint64_t, most_limbs> left_limbs, right_limbs, carried;
  std::array<uint64_t, 2 * most_limbs> product;
  const bool is_square = left == right && left_count == right_count;
  const std::span factor = to_limbs(right->elements<uint32_t>(), right_count, right_limbs);
  const auto step = [&](size_t start, size_t size) {
    const size_t remaining = left_count - start - size;
    const std::span piece =
        is_square ? factor : to_limbs(left->elements<uint32_t>() + remaining, size, left_limbs);
    multiply_limbs(piece, factor, product.data());
    if (start != 0)
      mpn_add(product.data(), product.data(), std::ssize(piece) + std::ssize(factor), carried.data(),
              std::ssize(factor));
    if (remaining == 0) return to_digits(product.data(), target->elements<uint32_t>(), size + right_count);
    to_digits(product.data(), target->elements<uint32_t>() + remaining + right_count, size);
    std::copy_n(product.begin() + most_limbs, factor.size(), carried.begin());
  };
  in_pieces(thread, left_count, most_digits, step, left, target);
  return answer(target);
}

Answer multiply(JavaThread& thread, const Slot* arguments) {
  return multiply_digits(thread, arguments[0].as<Object*>(), arguments[1].as<int32_t>(),
                         arguments[2].as<Object*>(), arguments[3].as<int32_t>(), arguments[4].as<Object*>());
}

Answer square(JavaThread& thread, const Slot* arguments) {
  auto* digits = arguments[0].as<Object*>();
  const int64_t count = arguments[1].as<int32_t>();
  return arguments[3].as<int32_t>() == 2 * count
             ? multiply_digits(thread, digits, count, digits, count, arguments[2].as<Object*>())
             : declined;
}

// Divides `product`, which is below the square of the modulus, by 2^64 for each limb of the modulus. The
// result is in its upper half. `inverse` is that of the negated modulus, modulo 2^64.
void reduce(uint64_t* product, std::span<const uint64_t> modulus, uint64_t inverse) {
  const mp_size_t size = std::ssize(modulus);
  // Each step clears a limb, which then holds the step's carry until all are added at once.
  for (mp_size_t index = 0; index < size; ++index)
    product[index] = mpn_addmul_1(product + index, modulus.data(), size, product[index] * inverse);
  uint64_t* result = product + size;
  const mp_limb_t carry = mpn_add_n(result, result, product, size);
  // The numbers may be secret, so the last subtraction takes the same time whether it is needed or not.
  const mp_limb_t borrow = mpn_sub_n(result, result, modulus.data(), size);
  mpn_cnd_add_n(borrow & ~carry, result, result, modulus.data(), size);
}

// Montgomery's product, in the first digits of the target. `rest` has the modulus, the number of digits, the
// inverse and the target.
Answer multiply_and_reduce(JavaThread& thread, Object* left, Object* right, const Slot* rest) {
  // BigInteger passes no longer ones. The shorter limit is for two microseconds.
  constexpr int32_t longest = 512, longest_while_running = 80;
  auto *modulus = rest[0].as<Object*>(), *target = rest[4].as<Object*>();
  const auto count = rest[1].as<int32_t>();
  const uint64_t inverse = rest[2].bits;
  if (count <= 0 || count > longest || count % 2 != 0 || !has_range(left, 0, count) ||
      !has_range(right, 0, count) || !has_range(modulus, 0, count) || !has_range(target, 0, count))
    return declined;

  std::array<uint64_t, longest / 2> left_limbs, right_limbs, modulus_limbs;
  std::array<uint64_t, longest> product;
  const std::span one = to_limbs(left->elements<uint32_t>(), count, left_limbs),
                  other = left == right ? one : to_limbs(right->elements<uint32_t>(), count, right_limbs),
                  divisor = to_limbs(modulus->elements<uint32_t>(), count, modulus_limbs);
  const auto work = [&] {
    multiply_limbs(one, other, product.data());
    reduce(product.data(), divisor, inverse);
  };
  if (count <= longest_while_running) {
    work();
  } else {
    const Root root(thread, target);
    {
      const BlockedScope blocked(thread);
      work();
    }
    target = root.get();
  }
  to_digits(product.data() + divisor.size(), target->elements<uint32_t>(), count);
  return answer(target);
}

Answer montgomery_multiply(JavaThread& thread, const Slot* arguments) {
  return multiply_and_reduce(thread, arguments[0].as<Object*>(), arguments[1].as<Object*>(), arguments + 2);
}

Answer montgomery_square(JavaThread& thread, const Slot* arguments) {
  return multiply_and_reduce(thread, arguments[0].as<Object*>(), arguments[0].as<Object*>(), arguments + 1);
}

// Returns the carry. Converting the numbers for GMP would take longer than this does.
uint32_t add_multiple(uint32_t* sum, const uint32_t* digits, size_t count, uint64_t factor, uint64_t carry) {
  for (; count >= 2; count -= 2) {
    const auto product = static_cast<unsigned __int128>(load_limb(digits + count - 2)) * factor;
    uint64_t low = 0;
    const uint64_t high =
        static_cast<uint64_t>(product >> 64) +
        __builtin_add_overflow(static_cast<uint64_t>(product), load_limb(sum + count - 2), &low);
    carry = high + __builtin_add_overflow(low, carry, &low);
    store_limb(sum + count - 2, low);
  }
  if (count == 0) return carry;
  const uint64_t total = digits[0] * factor + sum[0] + carry;
  sum[0] = static_cast<uint32_t>(total);
  return total >> 32;
}

// The offset counts from the sum's least significant digit.
Answer multiply_and_add(JavaThread& thread, const Slot* arguments) {
  auto *sum = arguments[0].as<Object*>(), *digits = arguments[1].as<Object*>();
  const int64_t offset = arguments[2].as<int32_t>(), count = arguments[3].as<int32_t>();
  const auto factor = arguments[4].as<uint32_t>();
  if (!has_range(sum, offset, count) || !has_range(digits, 0, count) || sum == digits) return declined;
  uint32_t carry = 0;
  const auto step = [&](size_t start, size_t size) {
    carry = add_multiple(sum->elements<uint32_t>() + (sum->length - offset - start - size),
                         digits->elements<uint32_t>() + (count - start - size), size, factor, carry);
  };
  in_pieces(thread, count, digits_per_piece, step, sum, digits);
  return answer(carry);
}

// T is a digit or a vector of them.
template <typename T>
[[gnu::target("avx2")]] void shift_at(uint32_t* to, const uint32_t* from, size_t index, int bits) {
  T upper, lower;
  std::memcpy(&upper, from + index, sizeof upper);
  std::memcpy(&lower, from + index + 1, sizeof lower);
  const T joined = upper << bits | lower >> (32 - bits);
  std::memcpy(to + index, &joined, sizeof joined);
}

// Each digit of the result is a pair of neighbours, shifted left by `bits`.
template <bool backwards>
[[gnu::target("avx2"), gnu::flatten]] void shift_digits(uint32_t* to, const uint32_t* from, size_t count,
                                                        int bits) {
  using Vector [[gnu::vector_size(32)]] = uint32_t;
  constexpr size_t lanes = sizeof(Vector) / sizeof(uint32_t);
  size_t index = 0;
  for (; index + lanes <= count; index += lanes)
    shift_at<Vector>(to, from, backwards ? count - index - lanes : index, bits);
  for (; index < count; ++index) shift_at<uint32_t>(to, from, backwards ? count - index - 1 : index, bits);
}

// Within one array, a shift to the left must go forwards and one to the right backwards.
template <bool to_right>
Answer shift(JavaThread& thread, const Slot* arguments) {
  auto *target = arguments[0].as<Object*>(), *source = arguments[1].as<Object*>();
  const int64_t first = arguments[2].as<int32_t>(), count = arguments[4].as<int32_t>();
  const auto bits = arguments[3].as<int32_t>();
  if (bits <= 0 || bits >= 32 || first > 1 || !has_range(target, first, count) ||
      !has_range(source, 1, count) || (source == target && first != (to_right ? 1 : 0)))
    return declined;
  const auto step = [&](size_t start, size_t size) {
    const size_t index = to_right ? count - start - size : start;
    shift_digits<to_right>(target->elements<uint32_t>() + first + index, source->elements<uint32_t>() + index,
                           size, to_right ? 32 - bits : bits);
  };
  in_pieces(thread, count, digits_per_piece, step, target, source);
  return done;
}

constexpr std::string_view big_integer = "java/math/BigInteger";

constexpr RoutineEntry entries[] = {
    {big_integer, "implMultiplyToLen", "([II[II[I)[I", multiply},
    {big_integer, "implSquareToLen", "([II[II)[I", square},
    {big_integer, "implMontgomeryMultiply", "([I[I[IIJ[I)[I", montgomery_multiply},
    {big_integer, "implMontgomerySquare", "([I[IIJ[I)[I", montgomery_square},
    {big_integer, "implMulAdd", "([I[IIII)I", multiply_and_add},
    {big_integer, "shiftLeftImplWorker", "([I[IIII)V", shift<false>},
    {big_integer, "shiftRightImplWorker", "([I[IIII)V", shift<true>},
};

}  // namespace

std::span<const RoutineEntry> number_routines() { return entries; }

}  // namespace fermata::vm::jit
