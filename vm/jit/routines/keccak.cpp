#include "jit/routines/keccak.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace fermata::vm::jit {
namespace {

constexpr size_t side = 5, rounds = 24;

// The lane (x, y) has the index x + 5y.
using Lanes = std::array<uint64_t, side * side>;
static_assert(sizeof(Lanes) == keccak_state_size);

// Section 3.2.2.
constexpr auto rotations = [] {
  std::array<int, side * side> amounts{};
  for (size_t step = 0, x = 1, y = 0; step < amounts.size() - 1; ++step) {
    amounts[x + side * y] = static_cast<int>((step + 1) * (step + 2) / 2 % 64);
    const size_t next_y = (2 * x + 3 * y) % side;
    x = y;
    y = next_y;
  }
  return amounts;
}();

// Section 3.2.5: the bits come from a shift register with the polynomial x^8 + x^6 + x^5 + x^4 + 1.
constexpr auto round_constants = [] {
  std::array<uint64_t, rounds> constants{};
  uint32_t bits = 1;
  for (uint64_t& constant : constants) {
    for (unsigned place = 1; place <= 64; place *= 2) {
      constant |= uint64_t{bits & 1} << (place - 1);
      bits = bits << 1 ^ (bits >> 7) * 0x171;
    }
  }
  return constants;
}();

// A row of the result at a time, so that few values are live. Unrolled, every index is a constant.
[[gnu::target("bmi,bmi2"), gnu::noinline]] void run_round(const Lanes& __restrict from, Lanes& __restrict to,
                                                          uint64_t constant) {
  std::array<uint64_t, side> parities, changes, row;
#pragma GCC unroll 5
  for (size_t x = 0; x < side; ++x)
    parities[x] = from[x] ^ from[x + side] ^ from[x + 2 * side] ^ from[x + 3 * side] ^ from[x + 4 * side];
#pragma GCC unroll 5
  for (size_t x = 0; x < side; ++x)
    changes[x] = parities[(x + 4) % side] ^ std::rotl(parities[(x + 1) % side], 1);
#pragma GCC unroll 5
  for (size_t y = 0; y < side; ++y) {
#pragma GCC unroll 5
    for (size_t x = 0; x < side; ++x) {
      const size_t column = (x + 3 * y) % side, source = column + side * x;
      row[x] = std::rotl(from[source] ^ changes[column], rotations[source]);
    }
#pragma GCC unroll 5
    for (size_t x = 0; x < side; ++x)
      to[x + side * y] = row[x] ^ (~row[(x + 1) % side] & row[(x + 2) % side]);
  }
  to[0] ^= constant;
}

}  // namespace

void keccak_absorb(char* state, const char* blocks, size_t rate, size_t count) {
  Lanes lanes, other;
  std::memcpy(lanes.data(), state, sizeof lanes);
  for (; count > 0; --count) {
    for (size_t index = 0; index < rate / sizeof(uint64_t); ++index, blocks += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, blocks, sizeof word);
      lanes[index] ^= word;
    }
    for (size_t round = 0; round < rounds; round += 2) {
      run_round(lanes, other, round_constants[round]);
      run_round(other, lanes, round_constants[round + 1]);
    }
  }
  std::memcpy(state, lanes.data(), sizeof lanes);
}

}  // namespace fermata::vm::jit
