// Java's arithmetic where C++'s differs or is undefined (JVMS 2.8 and chapter 6).
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace fermata::vm {

// The divisor is not 0.
template <typename T>
constexpr T java_divide(T dividend, T divisor) {
  return divisor == -1 ? static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(dividend))
                       : dividend / divisor;
}

template <typename T>
constexpr T java_remainder(T dividend, T divisor) {
  return divisor == -1 ? 0 : dividend % divisor;
}

template <typename Integer, typename Real>
constexpr Integer java_truncate(Real value) {
  using Limits = std::numeric_limits<Integer>;
  constexpr Real bound = -static_cast<Real>(Limits::min());
  if (value > -bound && value < bound) [[likely]]
    return static_cast<Integer>(value);
  return value > 0 ? Limits::max() : value < 0 ? Limits::min() : 0;
}

template <typename T>
constexpr int32_t java_compare(T left, T right, int32_t if_unordered = 0) {
  return left < right ? -1 : left > right ? 1 : left == right ? 0 : if_unordered;
}

}  // namespace fermata::vm
