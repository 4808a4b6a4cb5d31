// Percentiles of any number of durations in fixed memory.
//
// The count, sum and maximum are always exact. Percentiles are exact up to `exact_limit` values, and
// within 0.8% beyond.
#pragma once

#include <algorithm>
#include <vector>

#include "text/units.hpp"

namespace fermata::report {

class Distribution {
 public:
  static constexpr size_t exact_limit = 4096;

  // Throws std::runtime_error if the sum leaves 63 bits.
  void add(Nanos value) {
    add_to_totals(1, value, value);
    if (buckets_.empty())
      add_exactly(value);
    else
      ++buckets_[bucket_of(value)];
  }
  void merge(const Distribution& other);

  int64_t count() const { return count_; }
  Nanos sum() const { return sum_; }
  // These are unknown if there are no values. A percentile is the value at the nearest rank above.
  Nanos max() const { return max_; }
  Nanos percentile(double fraction) const;
  // The least value that is `bound` or more.
  Nanos least_from(Nanos bound) const;
  Nanos median() const { return percentile(0.5); }
  Nanos p99() const { return percentile(0.99); }

 private:
  // Each doubling is divided into 2^precision_bits buckets.
  static constexpr int precision_bits = 6;

  static constexpr size_t bucket_of(uint64_t value) {
    const int shift = 63 - __builtin_clzll(value | (1 << precision_bits)) - precision_bits;
    return (static_cast<size_t>(shift) << precision_bits) + (value >> shift);
  }
  static Nanos middle_of(size_t bucket);

  void add_to_totals(int64_t count, Nanos sum, Nanos max) {
    if (__builtin_add_overflow(sum_, sum, &sum_)) overflow();
    count_ += count;
    max_ = std::max(max_, max);
  }
  [[noreturn]] static void overflow();
  void add_exactly(Nanos value);
  void switch_to_buckets();

  int64_t count_ = 0;
  Nanos sum_ = 0;
  Nanos max_ = unknown;
  std::vector<int64_t> buckets_;
  std::vector<Nanos> values_;  // Until there are buckets.
};

}  // namespace fermata::report
