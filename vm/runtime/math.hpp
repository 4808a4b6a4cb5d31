// The functions of java.lang.Math that the C library computes.
//
// Math may differ from StrictMath in the last place, and on HotSpot it does. The C library rounds nearly
// always correctly, as HotSpot does, so it gives the digits that programs are used to.
#pragma once

#include <cmath>
#include <limits>

namespace fermata::vm {

inline double java_power(double base, double exponent) {
  // C answers 1 for these.
  if (std::fabs(base) == 1 && !std::isfinite(exponent)) return std::numeric_limits<double>::quiet_NaN();
  return std::pow(base, exponent);
}

// The C library's log10 of a double is often an ulp further off than this.
inline double java_log10(double value) { return static_cast<double>(log10l(value)); }

}  // namespace fermata::vm
