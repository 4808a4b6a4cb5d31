// Reads "before->after(capacity)" in each of the spellings that HotSpot's collectors use.
#pragma once

#include <algorithm>

#include "model/collection.hpp"
#include "text/cursor.hpp"

namespace fermata::report {

// "24M->4M(256M)", "24K(64K)->4K(64K)", or ZGC's "24M(9%)->4M(2%)".
[[gnu::always_inline]] inline bool take_size_change(Cursor& cursor, SizeChange& sizes) {
  // Takes one size and what stands in brackets after it.
  const auto take_size = [&](Bytes & size) __attribute__((always_inline)) {
    size = cursor.size();
    if (size == unknown || !cursor.take("(")) return size != unknown;
    Cursor share = cursor;
    if (const Bytes capacity = cursor.size(); capacity != unknown) {
      sizes.capacity = capacity;
      return cursor.take(")");
    }
    const int64_t percent = share.integer();
    cursor = share;
    if (percent < 0 || percent > 100) return false;
    // The percentage is rounded, so this is the least that the heap's limit can be.
    sizes.capacity = std::max({sizes.capacity, size, size * 200 / (2 * percent + 1)});
    return cursor.take("%)");
  };
  sizes = {};
  return take_size(sizes.before) && cursor.take("->") && take_size(sizes.after);
}

}  // namespace fermata::report
