// The C library's log10 is often more than an ulp off, and its log10l takes 25 ns. This one is within 0.51
// ulp.
//
// A number is 2^k * m, with m near 1. A table gives a short approximation c of 1 / m, so that r = m * c - 1
// is exact and small. Then its logarithm is k * log10(2) - log10(c) + log10(1 + r), and the last is a series.
// The large terms are added without rounding. No step fuses operations, so all processors give the same bits.
#include "support/math.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

namespace fermata::vm {
namespace {

constexpr int fraction_bits = 52, index_bits = 7, interval_count = 1 << index_bits;
constexpr uint64_t least_m = std::bit_cast<uint64_t>(0.75);

// A number to more than a double's precision.
struct Sum {
  double high, low;
};

// The high part is a multiple of `unit`, which leaves it room for exact sums and products.
constexpr Sum split(long double value, long double unit) {
  const long double high = static_cast<long double>(static_cast<int64_t>(value / unit)) * unit;
  return {static_cast<double>(high), static_cast<double>(value - high)};
}

constexpr long double log10_of_e = std::numbers::log10e_v<long double>, coarse_unit = 0x1p-42L;
constexpr Sum log10_of_two = split(std::numbers::ln2_v<long double> * log10_of_e, coarse_unit),
              slope = split(log10_of_e, 0x1p-27L);

// For a value near 1, by the series of 2 * atanh((value - 1) / (value + 1)).
constexpr long double precise_log10(long double value) {
  const long double ratio = (value - 1) / (value + 1);
  long double sum = 0;
  for (int power = 35; power > 0; power -= 2) sum = sum * ratio * ratio + 1.0L / power;
  return 2 * log10_of_e * ratio * sum;
}

struct Interval {
  double reciprocal;  // Exactly 1 on both sides of 1, so that nothing cancels there.
  Sum logarithm;      // Of 1 / reciprocal.
};

constexpr auto intervals = [] {
  std::array<Interval, interval_count> table{};
  for (uint64_t index = 0; index < table.size(); ++index) {
    const auto middle =
        std::bit_cast<double>(least_m + ((2 * index + 1) << (fraction_bits - index_bits - 1)));
    const int halves = static_cast<int>(2 * interval_count / middle), rounded = (halves + 1) / 2;
    const double reciprocal = static_cast<double>(rounded) / interval_count;
    table[index] = {reciprocal, split(-precise_log10(reciprocal), coarse_unit)};
  }
  return table;
}();

// The leading 26 bits.
double upper_half(double value) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) & ~uint64_t{0} << (fraction_bits / 2 + 1));
}

}  // namespace

double java_log10(double value) {
  if (!(value >= std::numeric_limits<double>::min() && value <= std::numeric_limits<double>::max()))
      [[unlikely]]
    return static_cast<double>(log10l(value));
  const uint64_t bits = std::bit_cast<uint64_t>(value), distance = bits - least_m;
  const int64_t exponent = static_cast<int64_t>(distance) >> fraction_bits;
  const Interval& interval = intervals[(distance >> (fraction_bits - index_bits)) % interval_count];
  const double m = std::bit_cast<double>(bits - (static_cast<uint64_t>(exponent) << fraction_bits)),
               k = static_cast<double>(exponent);
  const double r = (upper_half(m) * interval.reciprocal - 1) + (m - upper_half(m)) * interval.reciprocal;

  const double base = k * log10_of_two.high + interval.logarithm.high, linear = upper_half(r) * slope.high;
  // Knuth's two-sum, which recovers what the addition has rounded off.
  const double high = base + linear, added = high - base, lost = (base - (high - added)) + (linear - added);

  const double square = r * r;
  const double series = (-1.0 / 2 + r * (1.0 / 3)) + square * (-1.0 / 4 + r * (1.0 / 5)) +
                        square * square * ((-1.0 / 6 + r * (1.0 / 7)) + square * (-1.0 / 8 + r * (1.0 / 9)));
  const double small = lost + (k * log10_of_two.low + interval.logarithm.low) +
                       ((r - upper_half(r)) * slope.high + r * slope.low);
  return high + (small + std::numbers::log10e * square * series);
}

}  // namespace fermata::vm
