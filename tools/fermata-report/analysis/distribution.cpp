// Keeps values as they are while they are few, and as a logarithmic histogram afterwards.
#include "analysis/distribution.hpp"

#include <cmath>
#include <stdexcept>

namespace fermata::report {

void Distribution::overflow() {
  throw std::runtime_error("the pauses add up to more than 292 years, so the log's numbers are damaged");
}

Nanos Distribution::middle_of(size_t bucket) {
  const size_t shift = std::max<size_t>(bucket >> precision_bits, 1) - 1;
  const size_t lowest = (bucket - (shift << precision_bits)) << shift;
  return static_cast<Nanos>(lowest + (size_t{1} << shift) / 2);
}

void Distribution::add_exactly(Nanos value) {
  if (values_.size() < exact_limit) return values_.push_back(value);
  switch_to_buckets();
  ++buckets_[bucket_of(value)];
}

void Distribution::switch_to_buckets() {
  buckets_.resize(bucket_of(INT64_MAX) + 1);
  for (const Nanos value : values_) ++buckets_[bucket_of(value)];
  values_ = std::vector<Nanos>();
}

void Distribution::merge(const Distribution& other) {
  for (const Nanos value : other.values_) add(value);
  if (other.buckets_.empty()) return;
  add_to_totals(other.count_, other.sum_, other.max_);
  switch_to_buckets();
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) buckets_[bucket] += other.buckets_[bucket];
}

Nanos Distribution::least_from(Nanos bound) const {
  Nanos least = max_;
  for (const Nanos value : values_)
    if (value >= bound) least = std::min(least, value);
  for (size_t bucket = bucket_of(bound); bucket < buckets_.size(); ++bucket)
    if (buckets_[bucket] > 0) return std::min(least, middle_of(bucket));
  return least;
}

Nanos Distribution::percentile(double fraction) const {
  // The small subtraction keeps 0.99 * 100 from rounding up to rank 100.
  const auto rank =
      std::max<int64_t>(1, std::llround(std::ceil(fraction * static_cast<double>(count_) - 1e-6)));
  if (rank >= count_) return max_;
  if (buckets_.empty()) {
    std::vector<Nanos> values = values_;
    std::nth_element(values.begin(), values.begin() + rank - 1, values.end());
    return values[rank - 1];
  }
  size_t bucket = 0;
  for (int64_t seen = buckets_[0]; seen < rank;) seen += buckets_[++bucket];
  return std::min(middle_of(bucket), max_);
}

}  // namespace fermata::report
