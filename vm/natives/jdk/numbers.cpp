// Arithmetic that is too small to be worth a JNI call, and what the JDK asks about the processor's.
#include "natives/builtin.hpp"
#include "runtime/allocation/strings.hpp"
#include "support/math.hpp"

namespace fermata::vm {
namespace {

template <typename To, typename From>
To same_bits(JavaThread&, From value) {
  return std::bit_cast<To>(value);
}

double square_root(JavaThread&, double value) { return __builtin_sqrt(value); }

constexpr Builtin float_methods[] = {
    builtin<same_bits<int32_t, float>>("floatToRawIntBits"),
    builtin<same_bits<float, int32_t>>("intBitsToFloat"),
};

constexpr Builtin double_methods[] = {
    builtin<same_bits<int64_t, double>>("doubleToRawLongBits"),
    builtin<same_bits<double, int64_t>>("longBitsToDouble"),
};

constexpr Builtin strict_math_methods[] = {builtin<square_root>("sqrt(D)D")};

template <double (*function)(double)>
double from_c_library(JavaThread&, double value) {
  return function(value);
}

double power(JavaThread&, double base, double exponent) { return java_power(base, exponent); }

template <typename Float>
Float multiply_and_add(JavaThread&, Float left, Float right, Float addend) {
  return std::fma(left, right, addend);
}

constexpr Builtin math_methods[] = {
    builtin<square_root>("sqrt(D)D"),
    builtin<from_c_library<java_sine>>("sin(D)D"),
    builtin<from_c_library<java_cosine>>("cos(D)D"),
    builtin<from_c_library<java_tangent>>("tan(D)D"),
    builtin<from_c_library<std::exp>>("exp(D)D"),
    builtin<from_c_library<std::log>>("log(D)D"),
    builtin<from_c_library<java_log10>>("log10(D)D"),
    builtin<power>("pow(DD)D"),
    builtin<multiply_and_add<float>>("fma(FFF)F"),
    builtin<multiply_and_add<double>>("fma(DDD)D"),
};

bool has_long_compare_and_set(JavaThread&) { return std::atomic<int64_t>::is_always_lock_free; }

constexpr Builtin atomic_long_methods[] = {builtin<has_long_compare_and_set>("VMSupportsCS8")};

// -1 says that the VM has no vector instructions, so the Vector API computes in Java.
int32_t max_lane_count(JavaThread&, Unused) { return -1; }
Ref processor_features(JavaThread& thread) { return new_string(thread, ""); }
int32_t register_vector_natives(JavaThread&) { return 0; }

constexpr Builtin vector_support_methods[] = {
    builtin<max_lane_count>("getMaxLaneCount"),
    builtin<processor_features>("getCPUFeatures"),
    builtin<register_vector_natives>("registerNatives"),
};

}  // namespace

extern const BuiltinClass float_builtins{"java/lang/Float", float_methods};
extern const BuiltinClass double_builtins{"java/lang/Double", double_methods};
extern const BuiltinClass math_builtins{"java/lang/Math", math_methods};
extern const BuiltinClass strict_math_builtins{"java/lang/StrictMath", strict_math_methods};
extern const BuiltinClass atomic_long_builtins{"java/util/concurrent/atomic/AtomicLong", atomic_long_methods};
extern const BuiltinClass vector_support_builtins{"jdk/internal/vm/vector/VectorSupport",
                                                  vector_support_methods};

}  // namespace fermata::vm
