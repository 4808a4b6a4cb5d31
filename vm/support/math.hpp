// The functions of java.lang.Math that the VM computes, mostly by the C library.
//
// Math may differ from StrictMath in the last place, and on HotSpot it does. The C library rounds nearly
// always correctly, as HotSpot does, so it gives the digits that programs are used to.
#pragma once

#include <cmath>
#include <limits>

namespace fermata::vm {

// For larger angles the C library's functions of a double know too few bits of pi, and are thousands of ulps
// off near a multiple of pi/2. Those of a long double reduce every angle exactly, but are slower.
inline bool is_moderate_angle(double angle) { return std::fabs(angle) < 1e8; }

inline double java_sine(double angle) {
  return is_moderate_angle(angle) ? std::sin(angle) : static_cast<double>(sinl(angle));
}

inline double java_cosine(double angle) {
  return is_moderate_angle(angle) ? std::cos(angle) : static_cast<double>(cosl(angle));
}

inline double java_tangent(double angle) {
  return is_moderate_angle(angle) ? std::tan(angle) : static_cast<double>(tanl(angle));
}

inline double java_power(double base, double exponent) {
  if (exponent == 2) return base * base;  // As compiled code has it.
  // C answers 1 for these.
  if (std::fabs(base) == 1 && !std::isfinite(exponent)) return std::numeric_limits<double>::quiet_NaN();
  return std::pow(base, exponent);
}

double java_log10(double value);

}  // namespace fermata::vm
